// One open gate, with what answers it.
import type { JSX } from 'preact';
import { needsText } from '../policy/run/gates';
import type { Action, GateKind, GateStatus } from '../policy/status';
import { printable } from '../text/escape';
import { textLabel } from '../views/dialog';
import { gateSentence, gateText } from '../views/gates';
import type { Standing } from '../views/page/messages';
import { Prose } from '../views/page/prose';
import { gateLink, runLink } from '../policy/pages';
import { inline } from '../views/screen';
import { shortCommit } from '../views/words';
import { type Review, useMessage } from './comments';
import { Button, Field, useDoer } from './deeds';
import { draftOf } from './shared';

export interface OpenGate {
  of: Standing;
  gate: GateStatus;
}

/** On the page that has a gate's evidence. `isLoaded`: the change that it is about is on screen. */
export interface Beside {
  review: Review;
  isLoaded: boolean;
}

export const keyOf = ({ of, gate }: OpenGate): string => `${of.run} ${gate.id}`;

/** The gates that this tab has answered, or is answering. */
export const answeredHere = new Set<string>();

/** These are answered only beside the change and the logs. */
const NEED_EVIDENCE: GateKind[] = ['scope', 'manual', 'dispute', 'final'];

/** Whether comments on the change go into the gate's text. A budget and a proposal are not about the change. */
export const takesComments = (gate: GateStatus): boolean =>
  !['budget', 'proposal'].includes(gate.kind) && gate.actions.some((action) => textLabel(gate, action) !== undefined);

/** The last lines of a gate's text may say how to work in its workspace, which matters less here. */
const BY_HAND = /\n(?=Its workspace: .*(?:\nTo work in .*)?$)/;

/** A check's output, which a gate's text indents below a line that ends with a colon. */
const OUTPUT = /(?<=:)\n((?: {4}.*(?:\n|$))+)/;

function Question({ text }: { text: string }): JSX.Element {
  // Fenced code has indented lines of its own.
  const parts = /^ {0,3}```/m.test(text) ? [text] : text.split(OUTPUT);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 1 ? <pre>{printable(part.replace(/^ {4}/gm, '').trimEnd())}</pre> : part && <Prose text={part} />,
      )}
    </>
  );
}

const VERBS: Record<Action, string> = {
  activate: 'Activate',
  answer: 'Answer',
  approve: 'Approve',
  reject: 'Reject',
  retry: 'Retry',
  cut: 'Cut',
};

export const cutWarning = (node: string): string =>
  `This takes ${inline(node)} out of the run for good. Its work so far is kept.`;

function Answers({ of, gate, beside }: OpenGate & { beside?: Beside }): JSX.Element {
  const { id, kind, node, commit, actions } = gate;
  const { isBusy, act } = useDoer(of.run);
  const draft = draftOf(of.workflow_id, 'gate', id);
  const takesText = (action: Action): boolean => textLabel(gate, action) !== undefined;
  const withText = actions.find(takesText);
  const message = useMessage(draft, takesComments(gate) ? beside?.review : undefined);
  const isOff = (action: Action): boolean =>
    isBusy ||
    (needsText(kind, action) && !message.text) ||
    (action === 'approve' && NEED_EVIDENCE.includes(kind) && !beside?.isLoaded);

  async function decide(action: Action): Promise<void> {
    if (isOff(action)) return;
    const words = takesText(action) && message.text ? { [kind === 'budget' ? 'budget' : 'text']: message.text } : {};
    answeredHere.add(keyOf({ of, gate }));
    if (!(await act({ do: 'decide', gate: id, commit, action, ...words }))) answeredHere.delete(keyOf({ of, gate }));
    else if (takesText(action)) message.clear();
    else draft.set('');
  }
  const likely = message.text && withText ? withText : actions[0];
  const warningOf = (action: Action): string | undefined =>
    action === 'cut'
      ? cutWarning(node ?? '')
      : message.text && !takesText(action)
        ? 'What you have written will not be sent.'
        : undefined;

  return (
    <>
      {withText && <Field label={textLabel(gate, withText)!} draft={draft} onSend={() => decide(withText)} />}
      {message.list}
      <div class="buttons">
        {actions.map((action) => (
          <Button
            key={action}
            look={action === 'cut' ? 'danger' : action === likely ? 'main' : undefined}
            isOff={isOff(action)}
            confirm={warningOf(action)}
            onPress={() => decide(action)}
          >
            {VERBS[action]}
            {action === 'approve' && commit && ` ${shortCommit(commit)}`}
          </Button>
        ))}
        {isBusy && <span class="faint">Sending…</span>}
        {!beside && gateLink(of.run, gate) !== runLink(of.run) && (
          <a href={gateLink(of.run, gate)}>See the work and the logs</a>
        )}
      </div>
    </>
  );
}

export function Gate({ of, gate, beside }: OpenGate & { beside?: Beside }): JSX.Element {
  const sentence = inline(gateSentence(gate));
  const [asked = '', byHand] = gateText(gate).split(BY_HAND);
  return (
    <section class="card gate" aria-label={`${sentence}, in ${of.run}`}>
      <header>
        <h3>{sentence}</h3>
        <span class="faint">
          <a href={runLink(of.run)}>{of.run}</a> · {gate.kind} gate {inline(gate.id)}
        </span>
      </header>
      <Question text={asked} />
      {byHand && (
        <div class="hint">
          <Prose text={byHand} />
        </div>
      )}
      {beside || !NEED_EVIDENCE.includes(gate.kind) ? (
        <Answers of={of} gate={gate} beside={beside} />
      ) : (
        <div class="buttons">
          <a class="button main" href={gateLink(of.run, gate)}>
            Review the change
          </a>
        </div>
      )}
    </section>
  );
}
