// The globals that a job adds to Node's, installed by the same code on both backends.

import type { Backend } from './backend.ts';
import { type Exact, restore, stringify } from './json.ts';
import { type Attacher, deliver, show } from './value.ts';

/** What the router says about a cell. */
export interface Cell {
  file: string;
  code: string;
  declares: string[] | null;
  constants: string[] | null;
  timeoutMs: number;
}

/** What the router says about a job. */
export interface Setup {
  input?: Exact;
  /** The names of the embedder's functions. */
  functions?: string[];
  /** Absent when the script's value is ignored. */
  value?: 'return' | 'print' | 'show';
  /** Present in a stateful session. */
  cell?: Cell;
  /** For the prelude. */
  config?: unknown;
}

export interface PreludeContext {
  /** Calls one of the extension's functions or queries. */
  call(this: void, name: string, ...args: unknown[]): Promise<unknown>;
  require(this: void, name: string): unknown;
  config: unknown;
}

/** The code of an extension, which runs before the script. */
export type Prelude = (context: PreludeContext) => Attacher | undefined;

function defineGlobal(name: string, value: unknown): void {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

/** Takes a script's value. An entry point that is a function is called for it. */
export type ValueHandler = (value: unknown, isEntryPoint?: boolean) => Promise<void>;

export function installJob(setup: Setup, backend: Backend, prelude?: Prelude): ValueHandler {
  const call = async (name: string, args: string): Promise<unknown> =>
    JSON.parse(await backend.call(name, args)) as unknown;

  if (setup.input !== undefined) defineGlobal('input', restore(setup.input));
  for (const name of setup.functions ?? []) {
    defineGlobal(name, async (...args: unknown[]) => restore((await call(name, stringify(args))) as Exact));
  }
  const attacher = prelude?.({
    call: (name, ...args) => call(`extension:${name}`, JSON.stringify(args)),
    require: (name) => backend.require(name),
    config: setup.config,
  });
  const handleValue: ValueHandler = (value, isEntryPoint = false) => {
    if (setup.value === undefined) return Promise.resolve();
    const mustCall = isEntryPoint && typeof value === 'function' && !/^class\b/.test(String(value));
    return Promise.resolve(mustCall ? value() : value).then((settled) =>
      setup.value === 'show' ? show(settled, backend) : deliver(settled, setup.value === 'print', backend, attacher),
    );
  };
  if (setup.value !== undefined && setup.cell === undefined) {
    // Source preparation hands the script's value to this function.
    defineGlobal('__jsandboxReturn', (value: unknown, isEntryPoint?: boolean) => void handleValue(value, isEntryPoint));
  }
  return handleValue;
}
