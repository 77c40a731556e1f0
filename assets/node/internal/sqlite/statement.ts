// StatementSync, and the iterator over its rows.

import process from '../../process.ts';
import { plainCodedError } from '../errors.ts';
import { type HostArgument, hostSync } from '../host.ts';
import { settle } from './callbacks.ts';
import { defineGetters, exposeMethods } from './shape.ts';
import { bigIntToHost, expect, fitsInt64, fromHost, isPlain, type Received, stateError, typeError } from './values.ts';

export interface Behaviour {
  readBigInts: boolean;
  returnArrays: boolean;
  allowBareNamedParameters: boolean;
  allowUnknownNamedParameters: boolean;
}

/** A database from when it is opened until it is closed. */
export interface Connection {
  id: number;
  closed: boolean;
}

type Name = string | null;
type Batch = [more: number, names: string[] | null, ...values: Received[]];
type Digits = [string];

// Each of these returns false for a statement that the host has finalized, since it was not used for long.
type Op<Args extends HostArgument[], Result> = (id: number, ...args: Args) => Result | false;
const op = <Args extends HostArgument[], Result>(name: string): Op<Args, Result> =>
  hostSync<[number, ...Args], Result | false>(`sqlite.${name}`);

type Start<Result> = Op<[outcome: Float64Array, ...values: HostArgument[]], Result>;

const run: Start<[Digits, Digits] | undefined> = op('run');
const bind: Start<undefined> = op('bind');
const rows = op<[most: number, asBigInts: boolean, stop: boolean], Batch>('rows');
const reset = op<[], undefined>('reset');
const columns = op<[], Name[][]>('columns');
const expand = op<[], string>('expand');
const prepare = hostSync<[db: number, sql: string, folder: string], [id: number, source: Name, ...names: Name[]]>(
  'sqlite.prepare',
);

/** The host writes the outcome of run() here, which is quicker than making an array. */
const outcome = new Float64Array(2);
/** The arguments of the latest run or bind: the statement, the outcome and the values. */
const startArguments: HostArgument[] = [0, outcome];
const rowsInBatch = 1000;

function bigIntParameter(value: unknown, place: number): HostArgument[] {
  if (typeof value !== 'bigint') throw typeError(`Provided value cannot be bound to SQLite parameter ${place + 1}.`);
  if (!fitsInt64(value))
    throw plainCodedError(TypeError, 'ERR_INVALID_ARG_VALUE', 'BigInt value is too large to bind.');
  return bigIntToHost(value);
}

/** The working parts of a statement. */
export class Prepared {
  readonly behaviour: Behaviour;
  readonly source: Name;
  /** Its database, which is closed once nothing refers to it. */
  readonly owner: object;
  /** Counts its executions, so that an iterator can tell that its own is over. */
  generation = 0;
  readonly #connection: Connection;
  readonly #sql: string;
  readonly #parameters: Name[];
  readonly #allAnonymous: boolean;
  readonly #nulls: unknown[];
  #id: number;
  #columns: string[] = [];
  #places: { exact: Map<string, number>; bare?: Map<string, number> } | undefined;

  constructor(connection: Connection, sql: string, behaviour: Behaviour, owner: object) {
    this.owner = owner;
    [this.#id, this.source, ...this.#parameters] = settle(prepare(connection.id, sql, process.cwd()));
    this.#connection = connection;
    this.#sql = sql;
    this.#allAnonymous = this.#parameters.every((name) => name === null || name[0] === '?');
    this.#nulls = this.#parameters.map(() => null);
    this.behaviour = behaviour;
  }

  get isUsable(): boolean {
    return !this.#connection.closed && this.source !== null;
  }

  check(): this {
    if (!this.isUsable) throw stateError('statement has been finalized');
    return this;
  }

  #call<Args extends HostArgument[], Result>(op: Op<Args, Result>, ...args: Args): Result {
    const reply = op(this.#id, ...args);
    if (reply !== false) return settle(reply);
    [this.#id] = settle(prepare(this.#connection.id, this.#sql, process.cwd()));
    return settle(op(this.#id, ...args) as Result);
  }

  #bareNames(): Map<string, number> {
    const bare = new Map<string, number>();
    for (const [place, name] of this.#parameters.entries()) {
      if (name === null) continue;
      const other = bare.get(name.slice(1));
      if (other !== undefined) {
        const names = `'${this.#parameters[other]}' and '${name}'`;
        throw stateError(
          `Cannot create bare named parameter '${name.slice(1)}' because of conflicting names ${names}.`,
        );
      }
      bare.set(name.slice(1), place);
    }
    return bare;
  }

  #placeByName(named: Record<string, unknown>, placed: unknown[]): void {
    this.#places ??= { exact: new Map(this.#parameters.map((name, place) => [name as string, place])) };
    const places = this.#places;
    const { allowBareNamedParameters, allowUnknownNamedParameters } = this.behaviour;
    if (allowBareNamedParameters) places.bare ??= this.#bareNames();
    for (const key of Object.keys(named)) {
      const place = places.exact.get(key) ?? (allowBareNamedParameters ? places.bare?.get(key) : undefined);
      if (place !== undefined) placed[place] = named[key];
      else if (!allowUnknownNamedParameters) throw stateError(`Unknown named parameter '${key}'`);
    }
  }

  /** Puts a call's arguments in the order of the statement's parameters. */
  #place(args: unknown[]): unknown[] {
    const first = args[0];
    const hasNamed = (typeof first === 'object' || typeof first === 'function') && !isPlain(first);
    if (this.#allAnonymous && !hasNamed) return args;
    const parameters = this.#parameters;
    const placed = this.#nulls.slice();
    if (hasNamed) this.#placeByName(first as Record<string, unknown>, placed);
    for (let i = hasNamed ? 1 : 0, place = 0; i < args.length; i++, place++) {
      while ((parameters[place] ?? '?')[0] !== '?') place++;
      placed[place] = args[i];
    }
    return placed;
  }

  /** Calls run or bind. Inserting rows is little but this, so it makes no list and few calls. */
  private start<Result>(op: Start<Result>, args: unknown[]): Result {
    if (this.#connection.closed || this.source === null) this.check();
    this.generation++;
    const inOrder = this.#allAnonymous && (typeof args[0] === 'number' || typeof args[0] === 'string');
    const placed = inOrder ? args : this.#place(args);
    let count = 2;
    for (let i = 0; i < placed.length; i++) {
      const value = placed[i];
      if (typeof value === 'number' || typeof value === 'string' || isPlain(value)) startArguments[count++] = value;
      else for (const part of bigIntParameter(value, i)) startArguments[count++] = part;
    }
    if (startArguments.length > count) startArguments.length = count;
    startArguments[0] = this.#id;
    outcome[0] = this.behaviour.readBigInts ? 1 : 0;
    const reply: Result | false = Reflect.apply(op, undefined, startArguments);
    if (reply === false) return this.#call(op, outcome, ...startArguments.slice(2));
    return reply && settle(reply);
  }

  run(args: unknown[]): { changes: number | bigint; lastInsertRowid: number | bigint } {
    const digits = this.start(run, args);
    if (!digits) return { changes: outcome[0], lastInsertRowid: outcome[1] };
    const convert = this.behaviour.readBigInts ? BigInt : Number;
    return { changes: convert(digits[0][0]), lastInsertRowid: convert(digits[1][0]) };
  }

  bind(args: unknown[]): void {
    this.start(bind, args);
  }

  reset(): void {
    settle(reset(this.#id));
  }

  /** Adds at most so many rows to a list, and returns whether more may follow. */
  read(into: unknown[], most: number, stop = false): boolean {
    const { readBigInts, returnArrays } = this.behaviour;
    const batch = this.#call(rows, most, readBigInts, stop);
    this.#columns = batch[1] ?? this.#columns;
    const names = this.#columns;
    try {
      for (let at = 2; at < batch.length; ) {
        const row: Record<string | number, unknown> = returnArrays ? [] : Object.create(null);
        for (let i = 0; i < names.length; i++) {
          const value = batch[at++] as Received;
          row[returnArrays ? i : names[i]] = typeof value === 'object' ? fromHost(value, readBigInts) : value;
        }
        into.push(row);
      }
    } catch (error) {
      this.reset();
      throw error;
    }
    return batch[0] === 1;
  }

  all(args: unknown[]): unknown[] {
    const all: unknown[] = [];
    this.bind(args);
    while (this.read(all, rowsInBatch));
    return all;
  }

  get(args: unknown[]): unknown {
    const first: unknown[] = [];
    this.bind(args);
    this.read(first, 1, true);
    return first[0];
  }

  iterate(args: unknown[]): StatementSyncIterator {
    this.bind(args);
    return new StatementSyncIterator(this);
  }

  columns(): object[] {
    return this.#call(columns).map(([column, database, name, table, type]) => {
      return { __proto__: null, column, database, name, table, type };
    });
  }

  expand(): string {
    return this.#call(expand);
  }
}

const step = (done: boolean, value: unknown) => ({ __proto__: null, done, value });

class StatementSyncIterator {
  readonly #prepared: Prepared;
  readonly #generation: number;
  #done = false;

  constructor(prepared: Prepared) {
    this.#prepared = prepared;
    this.#generation = prepared.generation;
  }

  next(): object {
    const prepared = this.#prepared.check();
    if (this.#done) return step(true, null);
    if (prepared.generation !== this.#generation) throw stateError('iterator was invalidated');
    const row: unknown[] = [];
    this.#done = !prepared.read(row, 1);
    return step(this.#done, row[0] ?? null);
  }

  return(): object {
    this.#prepared.check().reset();
    this.#done = true;
    return step(true, null);
  }
}

Object.setPrototypeOf(StatementSyncIterator.prototype, Iterator.prototype);

export class StatementSync {
  readonly #prepared: Prepared;

  constructor(prepared?: unknown) {
    if (!(prepared instanceof Prepared)) {
      throw plainCodedError(Error, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
    }
    this.#prepared = prepared;
    Object.defineProperties(this, StatementSync.#getters);
  }

  static readonly #getters = defineGetters<StatementSync>({
    sourceSQL: (self) => self.#prepared.check().source,
    expandedSQL: (self) => self.#prepared.check().expand(),
  });

  iterate(...args: unknown[]): object {
    return this.#prepared.iterate(args);
  }

  all(...args: unknown[]): unknown[] {
    return this.#prepared.all(args);
  }

  get(...args: unknown[]): unknown {
    return this.#prepared.get(args);
  }

  run(...args: unknown[]): object {
    return this.#prepared.run(args);
  }

  columns(): object[] {
    return this.#prepared.check().columns();
  }

  #set(name: keyof Behaviour, value: unknown, argument: string = name): void {
    this.#prepared.check();
    expect(typeof value === 'boolean', argument, 'a boolean');
    this.#prepared.behaviour[name] = value as boolean;
  }

  setAllowBareNamedParameters(enabled: unknown): void {
    this.#set('allowBareNamedParameters', enabled);
  }

  setAllowUnknownNamedParameters(enabled: unknown): void {
    this.#set('allowUnknownNamedParameters', enabled, 'enabled');
  }

  setReadBigInts(enabled: unknown): void {
    this.#set('readBigInts', enabled);
  }

  setReturnArrays(enabled: unknown): void {
    this.#set('returnArrays', enabled);
  }
}

exposeMethods(StatementSync, StatementSyncIterator);
