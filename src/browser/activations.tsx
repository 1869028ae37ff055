// All of a run's nodes that wait for activation, as one entry.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Standing } from '../views/page/messages';
import { nodeLink, runLink } from '../policy/pages';
import { inline } from '../views/screen';
import { Button, useDoer } from './deeds';

const FIRST_SHOWN = 12;

export function Activations({ of: { run }, nodes }: { of: Standing; nodes: string[] }): JSX.Element {
  const { isBusy, act } = useDoer(run);
  const [ticked, setTicked] = useState<string[]>([]);
  const [shown, setShown] = useState(FIRST_SHOWN);
  const chosen = nodes.length === 1 ? nodes : nodes.filter((id) => ticked.includes(id));
  const sentence =
    nodes.length === 1 ? `${inline(nodes[0]!)} is ready to start` : `${nodes.length} nodes are ready to start`;
  const toggle = (id: string): void =>
    setTicked((old) => (old.includes(id) ? old.filter((one) => one !== id) : [...old, id]));
  return (
    <section class="card gate" aria-label={`${sentence}, in ${run}`}>
      <header>
        <h3>{sentence}</h3>
        <span class="faint">
          <a href={runLink(run)}>{run}</a> · activation
        </span>
      </header>
      {nodes.length > 1 && (
        <div class="choices">
          {nodes.slice(0, shown).map((id) => (
            <label key={id}>
              <input type="checkbox" checked={ticked.includes(id)} onChange={() => toggle(id)} /> {inline(id)}
            </label>
          ))}
          {nodes.length > shown && <button onClick={() => setShown(Infinity)}>Show all {nodes.length}</button>}
        </div>
      )}
      <div class="buttons">
        <Button
          look="main"
          isOff={isBusy || chosen.length === 0}
          onPress={() => act({ do: 'activate', nodes: chosen })}
        >
          {nodes.length === 1 ? 'Activate' : `Activate ${chosen.length || 'the'} chosen`}
        </Button>
        <Button
          isOff={isBusy}
          confirm="Every node of the run will start without asking, later ones too."
          onPress={() => act({ do: 'activate', nodes: 'all' })}
        >
          Activate all
        </Button>
        {nodes.length === 1 && <a href={nodeLink(run, nodes[0]!)}>See its task</a>}
      </div>
    </section>
  );
}
