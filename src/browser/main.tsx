// The page that `execgraph serve` serves.
import { type JSX, render } from 'preact';
import { routeOf } from '../policy/pages';
import './app.css';
import { Home } from './home';
import { Node } from './node';
import { Run } from './run';
import { enter } from './server';

function pageAt(fragment: string): JSX.Element {
  const route = routeOf(fragment);
  switch (route.page) {
    case 'home':
      return <Home />;
    case 'run':
      return <Run key={fragment} run={route.run} />;
    case 'node':
      return <Node key={fragment} run={route.run} node={route.node} />;
  }
}

async function show(): Promise<void> {
  await enter();
  render(pageAt(location.hash), document.getElementById('app')!);
  document.querySelector('main')?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener('hashchange', () => void show());
void show();
