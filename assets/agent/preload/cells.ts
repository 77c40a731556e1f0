// Makes this Node the kernel of a stateful session: it runs one cell after another in place of a main script. Between
// cells it blocks in a read, so that no code runs then, as in the embedded engine.

import Module from 'node:module';
import { setImmediate } from 'node:timers';
import type { Backend } from '../../common/backend.ts';
import { type Ending, Notebook } from '../../common/cells/cell.ts';
import type { Prelude } from '../../common/setup.ts';
import { paths, type Run } from '../protocol.ts';
import { encode, encodeMessage, kinds } from '../records.ts';
import { wrap } from './wrap.ts';

/** What the preload does for a script too. */
export interface Kernel {
  backend: Backend;
  report(record: Buffer): void;
  /** Waits for the next cell, and gives the process its permissions. */
  nextRun(): Required<Run>;
  preludeOf(run: Required<Run>): Prelude | undefined;
}

export function serveCells(first: Required<Run>, { backend, report, nextRun, preludeOf }: Kernel): void {
  const notebook = new Notebook(backend, paths.workspace);
  const end = ({ thrown, exitCode, leavesWork }: Ending): void => {
    report(encodeMessage({ thrown, peakMemory: process.resourceUsage().maxRSS * 1024 }));
    report(encode(kinds.cellEnd, JSON.stringify({ exitCode, leavesWork })));
    start(nextRun());
  };
  const start = (run: Required<Run>): void => {
    const { setup, args } = run.script;
    const request = { setup, args, env: run.env, prelude: preludeOf(run), followsRollback: false };
    // The callback in which a cell ends runs to its own end first.
    notebook.run(request, (ending) => setImmediate(end, ending));
  };
  wrap(process, 'emit', (emit, self, args) => {
    if (args[0] === 'beforeExit') return notebook.onIdle();
    // The session's package.json has no type, so that cells can load files of both kinds.
    if (args[0] === 'warning' && (args[1] as { code?: unknown })?.code === 'MODULE_TYPELESS_PACKAGE_JSON') return false;
    return emit.apply(self, args);
  });
  Module.runMain = () => start(first);
}
