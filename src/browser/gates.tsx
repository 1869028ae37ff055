// The open gates of one or more runs, and those that were answered elsewhere while they were on screen.
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Standing } from '../views/page/messages';
import { Prose } from '../views/page/prose';
import { urgencyOf } from '../policy/pages';
import { inline } from '../views/screen';
import { Activations } from './activations';
import { answeredHere, type Beside, Gate, keyOf, type OpenGate } from './gate';
import { draftOf } from './shared';

const FIRST_SHOWN = 20;

const isSameNode = (a: OpenGate, b: OpenGate): boolean => a.of.run === b.of.run && a.gate.node === b.gate.node;

function Closed({ of, gate, hasNext, onClose }: OpenGate & { hasNext: boolean; onClose: () => void }): JSX.Element {
  const receipt = of.decisions.findLast((one) => one.gate === gate.id && !one.ignored);
  const unsent = draftOf(of.workflow_id, 'gate', gate.id).value;
  return (
    <section class="card planned" role="alert">
      <h3>
        {inline(gate.id)} was {receipt ? 'answered' : 'closed'} elsewhere
      </h3>
      {receipt && (
        <Prose
          text={`${receipt.by ?? 'Someone'} chose to ${receipt.action}${receipt.text ? `: ${receipt.text}` : '.'}`}
        />
      )}
      {unsent && (
        <>
          <p class="faint">You had written this, and it was not sent:</p>
          <pre>{unsent}</pre>
        </>
      )}
      <div class="buttons">
        <button onClick={onClose}>{hasNext ? 'Show the new gate' : 'Dismiss'}</button>
      </div>
    </section>
  );
}

export function Gates({ runs, beside, none }: { runs: Standing[]; beside?: Beside; none?: string }): JSX.Element {
  const all = runs.flatMap((of) => of.gates.map((gate) => ({ of, gate })));
  const open = all
    .filter(({ gate }) => beside || gate.kind !== 'activation')
    .sort((a, b) => urgencyOf(a.gate) - urgencyOf(b.gate));
  const seen = useRef(new Map<string, OpenGate>()).current;
  const [most, setMost] = useState(FIRST_SHOWN);
  const [, redraw] = useState({});

  const openKeys = new Set(open.map(keyOf));
  const closed = [...seen.values()].filter((one) => !openKeys.has(keyOf(one)) && !answeredHere.has(keyOf(one)));
  // A new gate does not slip in under a pointer that was about to approve the old one.
  const isHeld = (one: OpenGate): boolean => !seen.has(keyOf(one)) && closed.some((old) => isSameNode(old, one));
  const shown = open.filter((one) => !isHeld(one)).slice(0, most);
  for (const one of shown) if (one.gate.kind !== 'activation') seen.set(keyOf(one), one);
  useEffect(() => {
    // The button that had the focus has gone with its gate.
    if (document.activeElement === document.body) document.querySelector('main')?.focus({ preventScroll: true });
  }, [shown.length, closed.length]);

  const ready = (of: Standing): string[] =>
    of.gates.flatMap(({ kind, node }) => (kind === 'activation' && node !== null ? node : []));
  const dismiss = (one: OpenGate): void => {
    seen.delete(keyOf(one));
    redraw({});
  };
  return (
    <>
      {closed.map((one) => (
        <Closed
          key={`closed ${keyOf(one)}`}
          gate={one.gate}
          of={runs.find(({ run }) => run === one.of.run) ?? one.of}
          hasNext={open.some((next) => isHeld(next) && isSameNode(one, next))}
          onClose={() => dismiss(one)}
        />
      ))}
      {shown.map((one) => (
        <Gate key={keyOf(one)} {...one} beside={beside} />
      ))}
      {open.length > most && (
        <button onClick={() => setMost(most + 5 * FIRST_SHOWN)}>Show more of the {open.length} gates</button>
      )}
      {!beside && runs.map((of) => ready(of).length > 0 && <Activations key={of.run} of={of} nodes={ready(of)} />)}
      {all.length === 0 && none && <p class="faint">{none}</p>}
    </>
  );
}
