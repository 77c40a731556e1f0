// A cache of statements, which are written as tagged templates.

import { defineGetters, exposeMethods } from './shape.ts';
import type { Prepared } from './statement.ts';
import { stateError, typeError } from './values.ts';

export class SQLTagStore {
  readonly #db: { isOpen: boolean };
  readonly #capacity: number;
  readonly #prepare: (sql: string) => Prepared;
  /** From the least recently used on. */
  readonly #statements = new Map<string, Prepared>();

  constructor(db: { isOpen: boolean }, capacity: number, prepare: (sql: string) => Prepared) {
    this.#db = db;
    this.#capacity = capacity;
    this.#prepare = prepare;
    Object.defineProperties(this, SQLTagStore.#getters);
  }

  static readonly #getters = defineGetters<SQLTagStore>({
    capacity: (self) => self.#capacity,
    db: (self) => self.#db,
    size: (self) => self.#statements.size,
  });

  #statement(parts: unknown): Prepared {
    if (!this.#db.isOpen) throw stateError('database is not open');
    if (!Array.isArray(parts)) throw typeError('First argument must be an array of strings (template literal).');
    const [sql, statements] = [parts.join('?'), this.#statements];
    const known = statements.get(sql);
    const prepared = known?.isUsable ? known : this.#prepare(sql);
    statements.delete(sql);
    statements.set(sql, prepared);
    if (statements.size > this.#capacity) statements.delete(statements.keys().next().value as string);
    return prepared.check();
  }

  // The empty object keeps a first value that is an object from being taken for named parameters.

  get(parts: unknown, ...values: unknown[]): unknown {
    return this.#statement(parts).get([{}, ...values]);
  }

  all(parts: unknown, ...values: unknown[]): unknown[] {
    return this.#statement(parts).all([{}, ...values]);
  }

  iterate(parts: unknown, ...values: unknown[]): object {
    return this.#statement(parts).iterate([{}, ...values]);
  }

  run(parts: unknown, ...values: unknown[]): object {
    return this.#statement(parts).run([{}, ...values]);
  }

  clear(): void {
    this.#statements.clear();
  }
}

exposeMethods(SQLTagStore);
