// DatabaseSync and backup.

import process from '../../process.ts';
import { setImmediate } from '../../timers.ts';
import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';
import { authorizers, type Definition, forget, register, settle } from './callbacks.ts';
import { behaviourOf, integerOption, limitNames, settingsOf, toLimit, toOptions, toPath } from './options.ts';
import { defineGetters, exposeMethods } from './shape.ts';
import { type Connection, Prepared, StatementSync } from './statement.ts';
import { SQLTagStore } from './tag-store.ts';
import { expect, flag, isObject, stateError, typeError } from './values.ts';

type Setting = 'foreignKeys' | 'defensive' | 'quotedStringsInDML' | 'quotedStringsInDDL' | 'trustedSchema';
type Kind = 'scalar' | 'aggregate' | 'window';
type Callback = (...args: unknown[]) => unknown;

const open = hostSync<[path: string, folder: string, readOnly: boolean, timeout: number], number>('sqlite.open');
const close = hostSync<[db: number], unknown>('sqlite.close');
const exec = hostSync<[db: number, sql: string, folder: string], unknown>('sqlite.exec');
const configure = hostSync<[db: number, setting: Setting, on: boolean], void>('sqlite.configure');
const limit = hostSync<[db: number, which: number, value: number], number>('sqlite.limit');
const location = hostSync<[db: number, schema: string], string>('sqlite.location');
const inTransaction = hostSync<[db: number], boolean>('sqlite.inTransaction');
const authorize = hostSync<[db: number, on: boolean], void>('sqlite.authorize');
const define = hostSync<
  [db: number, name: string, kind: Kind, arity: number, id: number, deterministic: boolean, directOnly: boolean],
  void
>('sqlite.define');
const startBackup = hostSync<[db: number, path: string, folder: string, source: string, target: string], number>(
  'sqlite.startBackup',
);
const stepBackup = hostSync<[backup: number, pages: number], [total: number, remaining: number, done: boolean]>(
  'sqlite.stepBackup',
);

interface OpenDatabase extends Connection {
  functions: number[];
}

function release(connection: OpenDatabase): void {
  settle(close(connection.id));
  connection.closed = true;
  authorizers.delete(connection.id);
  for (const id of connection.functions) forget(id);
}

const abandoned = new FinalizationRegistry((connection: OpenDatabase) => {
  try {
    release(connection);
  } catch {
    // It is gone already, as after a session is restored, and the script is not waiting for an answer.
  }
});

const isFunction = (value: unknown): value is Callback => typeof value === 'function';

let connectionOf: (db: DatabaseSync) => OpenDatabase;

export class DatabaseSync {
  declare readonly isOpen: boolean;
  readonly #path: string;
  readonly #settings: ReturnType<typeof settingsOf>;
  #connection: OpenDatabase | undefined;
  #limits: object | undefined;

  constructor(path: unknown, ...rest: unknown[]) {
    this.#path = toPath(path);
    this.#settings = settingsOf(rest.length > 0 ? toOptions(rest[0]) : {});
    Object.defineProperties(this, DatabaseSync.#getters);
    Object.assign(this, { [Symbol.for('sqlite-type')]: 'node:sqlite' });
    if (this.#settings.open) this.open();
  }

  static readonly #getters = defineGetters<DatabaseSync>({
    isOpen: (self) => self.#connection !== undefined,
    isTransaction: (self) => inTransaction(self.#open().id),
    limits(self) {
      self.#limits ??= self.#makeLimits();
      return self.#limits;
    },
  });

  static {
    connectionOf = (db) => db.#open();
  }

  #open(): OpenDatabase {
    if (!this.#connection) throw stateError('database is not open');
    return this.#connection;
  }

  #makeLimits(): object {
    const values = () => Object.fromEntries(limitNames.map((name, which) => [name, limit(this.#open().id, which, -1)]));
    return new Proxy(values(), {
      get: (known, name) => Reflect.get(Object.hasOwn(known, name) ? values() : known, name),
      set: (known, name, value) => {
        if (Object.hasOwn(known, name)) limit(this.#open().id, limitNames.indexOf(name as string), toLimit(value));
        return Reflect.set(known, name, Object.hasOwn(known, name) ? values()[name as string] : value);
      },
    });
  }

  open(): void {
    if (this.#connection) throw stateError('database is already open');
    const { readOnly, timeout, foreignKeys, defensive, quotedStrings, limits } = this.#settings;
    const id = open(this.#path, process.cwd(), readOnly, timeout);
    configure(id, 'foreignKeys', foreignKeys);
    configure(id, 'defensive', defensive);
    configure(id, 'quotedStringsInDML', quotedStrings);
    configure(id, 'quotedStringsInDDL', quotedStrings);
    configure(id, 'trustedSchema', true);
    for (const [which, value] of limits.entries()) if (value !== undefined) limit(id, which, value);
    this.#connection = { id, closed: false, functions: [] };
    abandoned.register(this, this.#connection, this);
  }

  close(): void {
    release(this.#open());
    abandoned.unregister(this);
    this.#connection = undefined;
  }

  #prepare(sql: string, behaviour = { ...this.#settings.behaviour }): Prepared {
    return new Prepared(this.#open(), sql, behaviour, this);
  }

  prepare(sql: unknown, options?: unknown): StatementSync {
    this.#open();
    expect(typeof sql === 'string', 'sql', 'a string');
    const behaviour = options === undefined ? undefined : behaviourOf(toOptions(options), this.#settings.behaviour);
    return new StatementSync(this.#prepare(sql as string, behaviour));
  }

  exec(sql: unknown): void {
    const { id } = this.#open();
    expect(typeof sql === 'string', 'sql', 'a string');
    settle(exec(id, sql as string, process.cwd()));
  }

  #define(name: string, kind: Kind, arity: number, options: Record<string, unknown>, parts: Partial<Definition>): void {
    const connection = this.#open();
    const [useBigIntArguments, varargs] = [flag(options, 'useBigIntArguments'), flag(options, 'varargs')];
    const [deterministic, directOnly] = [flag(options, 'deterministic'), flag(options, 'directOnly')];
    const id = register({ ...parts, useBigIntArguments });
    connection.functions.push(id);
    define(connection.id, name, kind, varargs ? -1 : arity, id, deterministic, directOnly);
  }

  function(name: unknown, ...rest: unknown[]): void {
    this.#open();
    expect(typeof name === 'string', 'name', 'a string');
    const [options, call] = rest.length < 2 ? [{}, rest[0]] : [toOptions(rest[0]), rest[1]];
    if (!isFunction(call)) throw typeError('The "function" argument must be a function.');
    this.#define(name as string, 'scalar', call.length, options, { call });
  }

  createTagStore(capacity?: unknown): SQLTagStore {
    this.#open();
    return new SQLTagStore(this, typeof capacity === 'number' ? capacity : 1000, (sql) => this.#prepare(sql));
  }

  location(schema: unknown = 'main'): string | null {
    const { id } = this.#open();
    expect(typeof schema === 'string', 'dbName', 'a string');
    return location(id, schema as string) || null;
  }

  aggregate(name: unknown, given: unknown): void {
    this.#open();
    const options = toOptions(given);
    const { start, step, result, inverse } = options;
    expect(start !== undefined, 'options.start', 'a function or a primitive value');
    if (!isFunction(step)) throw typeError('The "options.step" argument must be a function.');
    if (inverse !== undefined && !isFunction(inverse)) {
      throw typeError('The "options.inverse" argument must be a function.');
    }
    const arity = Math.max(step.length - 1, (inverse?.length ?? 0) - 1, 0);
    const parts = { start, step, inverse, result: isFunction(result) ? result : undefined };
    this.#define(`${name}`, inverse ? 'window' : 'aggregate', arity, options, parts);
  }

  createSession(): never {
    return unsupported('sessions in node:sqlite');
  }

  applyChangeset(): never {
    return unsupported('changesets in node:sqlite');
  }

  enableLoadExtension(allow: unknown): void {
    expect(typeof allow === 'boolean', 'allow', 'a boolean');
    if (this.#settings.allowExtension) unsupported('extensions in node:sqlite');
    if (allow) throw stateError('Cannot enable extension loading because it was disabled at database creation.');
  }

  enableDefensive(active: unknown): void {
    const { id } = this.#open();
    expect(typeof active === 'boolean', 'active', 'a boolean');
    configure(id, 'defensive', active as boolean);
  }

  loadExtension(): never {
    this.#open();
    if (!this.#settings.allowExtension) throw stateError('extension loading is not allowed');
    return unsupported('extensions in node:sqlite');
  }

  serialize(): never {
    return unsupported('DatabaseSync.serialize');
  }

  deserialize(): never {
    return unsupported('DatabaseSync.deserialize');
  }

  setAuthorizer(callback: unknown): void {
    const { id } = this.#open();
    expect(callback === null || isFunction(callback), 'callback', 'a function or null');
    if (isFunction(callback)) authorizers.set(id, callback);
    authorize(id, callback !== null);
  }

  [Symbol.dispose](): void {
    if (this.#connection) this.close();
  }
}

exposeMethods(DatabaseSync);

async function copyPages(handle: number, rate: number, progress: Callback | undefined): Promise<number> {
  for (;;) {
    await new Promise<void>((resolve) => setImmediate(resolve));
    const [totalPages, remainingPages, done] = stepBackup(handle, rate);
    if (done) return totalPages;
    if (remainingPages > 0) progress?.({ totalPages, remainingPages });
  }
}

export function backup(source: unknown, destination: unknown, ...rest: unknown[]): Promise<number> {
  expect(isObject(source), 'sourceDb', 'an object');
  const { id } = connectionOf(source as DatabaseSync);
  const path = toPath(destination);
  const options = rest.length > 0 ? toOptions(rest[0]) : {};
  const rate = integerOption(options, 'rate', 100);
  const { source: from = 'main', target: to = 'main', progress } = options;
  expect(typeof from === 'string', 'options.source', 'a string');
  expect(typeof to === 'string', 'options.target', 'a string');
  expect(progress === undefined || isFunction(progress), 'options.progress', 'a function');
  // The promise's reaction holds the database, which would otherwise be closed if the script dropped it.
  return Promise.try(() => startBackup(id, path, process.cwd(), from as string, to as string))
    .then((handle) => copyPages(handle, rate, progress as Callback | undefined))
    .finally(() => source);
}
