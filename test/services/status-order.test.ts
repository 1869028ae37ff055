// Which of two statuses a run keeps, in whichever order they are written.
import { storeOf } from '../../src/store/records';
import { localStatus } from '../../src/store/runs';
import { recordedRun } from '../views/recorded';

const at = (state: string, second: number) => ({ state, updated_at: `2099-01-01T00:00:0${second}.000Z` });

test.each([
  ['the later of two open ones', at('waiting', 2), at('running', 1)],
  ['the later of two ends', at('cancelled', 2), at('failed', 1)],
  ['its end, although a phase that was reset writes a later one', at('done', 1), at('running', 2)],
])('a run keeps %s', async (_, kept, other) => {
  for (const order of [
    [kept, other],
    [other, kept],
  ]) {
    const { run } = await recordedRun();
    const store = storeOf(run);
    for (const changes of order) await store.writeStatus({ ...localStatus(run), ...changes } as any);
    await store.commitRecords();
    const committed = JSON.parse(await store.readDocument('status')).status;
    expect([localStatus(run), committed]).toMatchObject([kept, kept]);
  }
});
