// The globals that a job adds to Node's, installed by the same code on both backends.

/** What the router says about a job. */
export interface Setup {
  input?: unknown;
  /** The names of the embedder's functions. */
  functions?: string[];
  /** Absent when the script's value is ignored. */
  value?: 'return' | 'print';
  /** For the prelude. */
  config?: unknown;
}

/** What a backend provides. */
export interface Backend {
  /** Calls a Go function with a JSON array, and resolves to JSON. */
  call(name: string, args: string): Promise<string>;
  /** Reports the JSON of the script's value. */
  sendValue(json: string): void;
  /** Writes to stdout. */
  print(text: string): void;
  inspect(value: unknown): string;
  /** Loads a built-in module. */
  require(name: string): unknown;
}

export interface PreludeContext {
  /** Calls one of the extension's functions or queries. */
  call(this: void, name: string, ...args: unknown[]): Promise<unknown>;
  require(this: void, name: string): unknown;
  config: unknown;
}

/** An extension's first word in the guest. */
export type Prelude = (context: PreludeContext) => void;

function defineGlobal(name: string, value: unknown): void {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

function isTimer(value: unknown): boolean {
  const name = (value as { constructor?: { name?: unknown } } | null)?.constructor?.name;
  return (name === 'Timeout' || name === 'Immediate') && 'hasRef' in (value as object);
}

function bigIntsAsText(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? value.toString() : value;
}

function deliver(value: unknown, mode: Setup['value'], backend: Backend): void {
  if (value === undefined || isTimer(value)) return;
  let json: string | undefined;
  try {
    json = JSON.stringify(value, bigIntsAsText);
  } catch {
    // A cycle: the description below is the nearest thing to the value.
  }
  const isText = typeof value === 'string' || typeof value === 'bigint' || json === undefined;
  const text = isText ? (json === undefined ? backend.inspect(value) : (JSON.parse(json) as string)) : undefined;
  backend.sendValue(json ?? JSON.stringify(text));
  if (mode === 'print') backend.print(`${text ?? JSON.stringify(value, bigIntsAsText, 2)}\n`);
}

export function installJob(setup: Setup, backend: Backend, prelude?: Prelude): void {
  const call = async (name: string, ...args: unknown[]): Promise<unknown> =>
    JSON.parse(await backend.call(name, JSON.stringify(args))) as unknown;

  if ('input' in setup) defineGlobal('input', setup.input);
  for (const name of setup.functions ?? []) {
    defineGlobal(name, (...args: unknown[]) => call(name, ...args));
  }
  if (setup.value !== undefined) {
    // Source preparation hands the script's value to this function.
    defineGlobal('__jsandboxReturn', (value: unknown): void => {
      void Promise.resolve(value).then((settled) => {
        deliver(settled, setup.value, backend);
      });
    });
  }
  prelude?.({
    call: (name, ...args) => call(`extension:${name}`, ...args),
    require: (name) => backend.require(name),
    config: setup.config,
  });
}
