// Runs the cells of a stateful session, one after another in one process, by the same code on both backends.
//
// A cell ends when its code has finished and the work that it started is done, or when it fails. The backend turns
// the event loop until then, calls onIdle whenever the loop is empty, and runs nothing between cells.

import type { Backend } from '../backend.ts';
import { type Cell, installJob, type Prelude, type Setup, type ValueHandler } from '../setup.ts';
import { describeThrown, type Thrown } from '../thrown.ts';
import { leavesHandles, releaseHandles, resumeHandles, watchHandles } from './background.ts';
import {
  abandonDeclarations,
  allow,
  bind,
  declare,
  explain,
  follow,
  hoist,
  place,
  shadows,
  share,
} from './variables.ts';

export interface CellRequest {
  setup: Setup;
  prelude: Prelude | undefined;
  env: Record<string, string | undefined>;
  args: string[];
  /** The cell before was rolled back. A timer may have been the cause, so this cell's code runs before any timer. */
  followsRollback: boolean;
}

export interface Ending {
  exitCode: number;
  thrown?: Thrown;
  /** The cell has left work that goes on during later cells. */
  leavesWork: boolean;
}

/** A cell's code resolves to its value, if it has one. */
type Body = () => Promise<[value: unknown, isEntryPoint?: boolean] | undefined>;

interface CellModule {
  cell?: object;
  filename: string;
  paths: string[];
  _compile(code: string, file: string, format: string): unknown;
}

interface ModuleClass {
  new (id: string): CellModule;
  _nodeModulePaths(folder: string): string[];
}

interface Process {
  env: Record<string, string | undefined>;
  argv: string[];
  exitCode: number | string | undefined;
  stderr: { write(text: string): unknown };
  emit(event: string, ...args: unknown[]): boolean;
  exit(code?: number | string | null): never;
}

/** How long a cell whose code has finished waits for its timers and I/O. */
const lingerMs = 5000;
/** The same, once something is open for good, such as a socket, so that the loop is never empty. */
const busyLingerMs = 50;
const unsettledExitCode = 13;
const { now } = Date;

/** What process.exit throws, to stop the code that called it. */
class CellExit extends Error {}

/** One cell, from its start to its end. */
interface Running {
  cell: Cell;
  began: number;
  stage: 'waiting' | 'code' | 'value' | 'lingering';
  end(ending: Ending): void;
  /** Shows a value that is a promise which will never settle. */
  showPending?(): void;
  guard?: unknown;
}

export class Notebook {
  readonly #backend: Backend;
  readonly #process: Process;
  readonly #module: CellModule;
  readonly #timers: {
    setTimeout(task: () => void, ms: number): { unref(): unknown };
    clearTimeout(timer: unknown): void;
    setImmediate(task: () => void): unknown;
  };
  #running: Running | undefined;
  /** The last cell that waited for the loop to empty did so in vain. */
  #isBusy = false;
  #env: CellRequest['env'] = {};
  #preludeGlobals: PropertyKey[] = [];

  constructor(backend: Backend, folder: string) {
    const Module = backend.require('node:module') as ModuleClass;
    const process = backend.require('node:process') as Process;
    this.#backend = backend;
    this.#process = process;
    this.#module = Object.assign(new Module('.'), { path: folder, paths: Module._nodeModulePaths(folder) });
    const { setTimeout, clearTimeout, setImmediate } = backend.require('node:timers') as never;
    this.#timers = { setTimeout, clearTimeout, setImmediate };
    watchHandles(backend);

    const { emit } = process;
    const emitInCell = (event: string, ...args: unknown[]): boolean => {
      if (event !== 'uncaughtException') return emit.call(process, event, ...args);
      if (!(args[0] instanceof CellExit) && !emit.call(process, event, ...args)) this.#fail(this.#running, args[0]);
      return true;
    };
    Object.defineProperty(process, 'emit', { value: emitInCell, writable: true, configurable: true });
    process.exit = (code) => {
      if (code !== undefined) process.exitCode = code ?? 0;
      this.#end(this.#running);
      throw new CellExit('process.exit ended the cell');
    };
  }

  /** Starts a cell. `end` is called once. */
  run(request: CellRequest, end: (ending: Ending) => void): void {
    const running: Running = { cell: request.setup.cell as Cell, began: now(), stage: 'waiting', end };
    this.#running = running;
    const handleValue = this.#install(request);
    const start = (): void => void this.#evaluate(running, handleValue);
    const { setImmediate } = this.#timers;
    // What fell due between the cells happens first. That takes a whole turn of the loop.
    if ((resumeHandles() || this.#isBusy) && !request.followsRollback) setImmediate(() => setImmediate(start));
    else start();
  }

  /** The backend calls this when nothing keeps the event loop alive. */
  onIdle(): void {
    const running = this.#running;
    this.#isBusy = false;
    if (running?.stage === 'value') running.showPending?.();
    if (running?.stage === 'code') {
      this.#process.stderr.write(`Warning: Detected unsettled top-level await at file://${running.cell.file}\n`);
      this.#process.exitCode ??= unsettledExitCode;
    }
    this.#end(running);
  }

  #install({ setup, prelude, env, args }: CellRequest): ValueHandler {
    const process = this.#process;
    // What a cell has set itself stays, unless the caller has changed that variable too.
    for (const name in env) if (env[name] !== this.#env[name]) process.env[name] = env[name];
    this.#env = env;
    process.argv.splice(1, process.argv.length, (setup.cell as Cell).file, ...args);
    if (prelude === undefined) return installJob(setup, this.#backend);
    // A prelude avoids the names that are taken, so it must not meet its own.
    for (const name of this.#preludeGlobals) Reflect.deleteProperty(globalThis, name);
    return installJob(setup, this.#backend, (context) => {
      const before = new Set(Reflect.ownKeys(globalThis));
      const attacher = prelude(context);
      this.#preludeGlobals = Reflect.ownKeys(globalThis).filter((name) => !before.has(name));
      return attacher;
    });
  }

  #compile({ file, code, declares, constants }: Cell): Body {
    const module = this.#module;
    let body: Body | undefined;
    const define = (require: { main: unknown }, defined: Body): void => {
      require.main = module;
      body = defined;
    };
    const meta = {
      dirname: file.slice(0, file.lastIndexOf('/')),
      filename: file,
      main: true,
      resolve: (specifier: string): string => this.#resolve(specifier, file),
      url: `file://${file}`,
    };
    module.filename = file;
    module.cell = { shadows, define, declare, hoist, allow, bind, follow, share, meta };
    try {
      module._compile(place(code, declares ?? [], new Set(constants)), file, 'commonjs');
    } finally {
      delete module.cell;
    }
    return body as Body;
  }

  /** It resolves a package as require does, since Node has no other way outside a module. */
  #resolve(specifier: string, file: string): string {
    const { URL } = this.#backend.require('node:url') as { URL: new (url: string, base: string) => { href: string } };
    if (/^(\.{0,2}\/|[a-z]+:)/.test(specifier)) return new URL(specifier, `file://${file}`).href;
    const { createRequire } = this.#backend.require('node:module') as {
      createRequire(file: string): { resolve(specifier: string): string };
    };
    const found = createRequire(file).resolve(specifier);
    return found[0] === '/' ? new URL(found, 'file:///').href : `node:${found}`;
  }

  async #evaluate(running: Running, handleValue: ValueHandler): Promise<void> {
    if (this.#running !== running) return;
    let body: Body | undefined;
    try {
      running.stage = 'code';
      body = this.#compile(running.cell);
      const result = await body();
      if (this.#running !== running) return;
      if (result !== undefined) {
        const [value, isEntryPoint] = result;
        running.stage = 'value';
        running.showPending = () => void handleValue(this.#backend.inspect(value));
        await value;
        if (this.#running === running) await handleValue(value, isEntryPoint);
      }
      if (this.#running === running) this.#linger(running);
    } catch (error) {
      if (!(error instanceof CellExit)) this.#fail(running, error, body === undefined && error instanceof SyntaxError);
    }
  }

  #linger(running: Running): void {
    running.stage = 'lingering';
    const patience = Math.min(lingerMs, (running.cell.timeoutMs - (now() - running.began)) / 2);
    const forTimers = releaseHandles(patience);
    const wasBusy = this.#isBusy;
    const giveUp = (): void => {
      this.#isBusy = true;
      this.#end(running, undefined, !wasBusy);
    };
    const { setTimeout } = this.#timers;
    running.guard = setTimeout(giveUp, Math.max(wasBusy ? forTimers : patience, 0) + busyLingerMs).unref();
  }

  #fail(running: Running | undefined, error: unknown, isSyntax = false): void {
    const thrown = describeThrown(error, (value) => this.#backend.inspect(value), isSyntax);
    if (running === undefined || running !== this.#running || running.stage === 'waiting') {
      const what = thrown.name ? `${thrown.name}: ${thrown.message}` : thrown.message;
      this.#process.stderr.write(`Work that an earlier cell left running has failed. ${what}\n`);
      return;
    }
    thrown.message = explain(thrown.message);
    this.#process.exitCode = 1;
    this.#end(running, thrown);
  }

  #end(running: Running | undefined, thrown?: Thrown, leavesWork = false): void {
    if (running === undefined || running !== this.#running) return;
    this.#running = undefined;
    const { clearTimeout } = this.#timers;
    clearTimeout(running.guard);
    abandonDeclarations();
    const exitCode = Number(this.#process.exitCode ?? 0);
    this.#process.exitCode = undefined;
    running.end({ exitCode, thrown, leavesWork: leavesWork || leavesHandles() });
  }
}
