import { join } from 'node:path';
import { checkAgent } from '../../src/agents/preflight';
import { commonContract, useBench } from './support/contract';
import { put } from './support/homes';

// Only its Linux builds are pinned.
(process.platform === 'linux' ? describe : describe.skip)('opencode', () => {
  const bench = useBench('opencode');
  commonContract('opencode', bench, 'scripted/chosen');

  test('warns in preflight when it has no login', async () => {
    put(join(bench.home, '.local/share/opencode/auth.json'), {});
    const [, login] = await checkAgent({ use: 'opencode' }, { ...bench, access: 'write' });
    expect(login).toMatchObject({ subject: 'opencode login', level: 'warning' });
  });
});
