// Runs a cell of a stateful session. Unlike a job's main function, this returns to the host, which keeps the heap.

import type { Backend } from '../../common/backend.ts';
import { type Ending, Notebook } from '../../common/cells/cell.ts';
import type { Prelude, Setup } from '../../common/setup.ts';
import { abandonHostWork, attempt, drain, hasHostWork, pauseLoop, runLoop } from './loop.ts';
import { mainScript } from './main-script.ts';
import { dirnameOf } from './modules/search.ts';
import { natives } from './natives.ts';
import { announceRestore, isAnyInUse } from './restore.ts';

/** This is made in wasmjs/internal/guest/notebook.go. */
export interface CellLaunch {
  path: string;
  setup: Setup;
  hasPrelude: boolean;
  env: Record<string, string> | null;
  args: string[] | null;
  /** The heap has a new host. */
  isRestored: boolean;
  followsRollback: boolean;
}

const { stringify } = JSON;
let notebook: Notebook | undefined;

function closedError(): Error {
  const message = 'What this was waiting for was closed when the session was rolled back or forked. Create it again';
  return Object.assign(new Error(message), { code: 'ERR_SANDBOX_CLOSED' });
}

/** Returns the JSON of how the cell ended. */
export function runCell(launch: CellLaunch, backend: Backend): string {
  mainScript.path = launch.path;
  notebook ??= new Notebook(backend, dirnameOf(launch.path));
  const running = notebook;
  pauseLoop(false);
  if (launch.isRestored) {
    announceRestore();
    abandonHostWork(closedError);
  }
  let ending: Ending | undefined;
  const { setup, followsRollback } = launch;
  const prelude = launch.hasPrelude ? (natives.loadPrelude()() as Prelude) : undefined;
  running.run({ setup, prelude, env: launch.env ?? {}, args: launch.args ?? [], followsRollback }, (ended) => {
    ending = ended;
    pauseLoop(true);
  });
  drain();
  runLoop('timers');
  while (ending === undefined) attempt(() => running.onIdle());
  drain();
  return stringify({ __proto__: null, ...(ending as Ending), hasHostWork: hasHostWork() || isAnyInUse() });
}
