// Words for an agent, away from any gate: `tell`, `followup` and `redo`.
import type { JSX } from 'preact';
import { hasEnded, type NodeStatus } from '../policy/status';
import type { Deed, Standing } from '../views/page/messages';
import { type Message, type Review, useMessage } from './comments';
import { Button, Field, useDoer } from './deeds';
import { draftOf } from './shared';

interface Choice {
  name: string;
  effect: string;
  deed: (message: Message) => Deed;
}

function choicesFor(of: Standing, node?: NodeStatus | null): Choice[] {
  const id = node?.id;
  const followUp: Choice = {
    name: 'Follow up',
    effect: hasEnded(of) ? 'starts a new run, for one more commit on top' : 'adds a node, for one more commit on top',
    deed: ({ heading, text }) => ({ do: 'followup', node: id, text: heading ? `${heading}\n\n${text}` : text }),
  };
  const tell: Choice = {
    name: node ? 'Tell its agent' : 'Tell all agents',
    effect: !node
      ? 'reaches those at work, and every later one'
      : of.gates.length > 0
        ? 'reaches it once the gate is answered'
        : 'has it go on with your words',
    deed: ({ text }) => ({ do: 'tell', node: id, text }),
  };
  if (!node) return hasEnded(of) ? [followUp] : [tell, followUp];
  if (node.state === 'cut') return [];
  if (!hasEnded(of)) return [node.state === 'done' ? followUp : tell];
  const redo: Choice = {
    name: 'Redo',
    effect: 'reworks this commit in its place',
    deed: ({ text }) => ({ do: 'redo', node: node.id, text }),
  };
  return node.commit ? [followUp, redo] : [followUp];
}

export function Compose({
  of,
  node,
  review,
  later,
}: {
  of: Standing;
  node?: NodeStatus | null;
  review?: Review;
  /** A run that goes on from this one. */
  later?: string;
}): JSX.Element | null {
  const { isBusy, act } = useDoer(of.run);
  const draft = draftOf(of.workflow_id, 'message', node?.id ?? 'run');
  const message = useMessage(draft, review);
  const choices = choicesFor(of, node);
  const isOff = isBusy || !message.text;
  const send = async ({ deed }: Choice): Promise<void> => {
    if (!isOff && (await act(deed(message)))) message.clear();
  };
  const warning = later && `This starts from ${of.run}, so it will lack what was done in ${later}.`;
  if (choices.length === 0) return null;
  return (
    <section class="card">
      <Field
        label="Ask for a change"
        draft={draft}
        onSend={() => choices.length === 1 && !warning && send(choices[0]!)}
      />
      {message.list}
      <div class="buttons">
        {choices.map((choice) => (
          <Button key={choice.name} isOff={isOff} confirm={warning} onPress={() => send(choice)}>
            {choice.name}
          </Button>
        ))}
        {isBusy && <span class="faint">Sending…</span>}
      </div>
      <p class="hint">{choices.map(({ name, effect }) => `“${name}” ${effect}.`).join(' ')}</p>
    </section>
  );
}
