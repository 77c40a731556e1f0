import { checkDescriptor, readLimits, toUnsigned, typeError, valueOrDefault } from './arguments.ts';
import { createError, within } from './errors.ts';
import { host, kinds, valueTypes } from './host.ts';
import { objectOf, prototypes, receiver } from './objects.ts';
import { enter } from './open.ts';

const mostElements = 10_000_000;

export class Table {
  constructor(descriptor: unknown, ...rest: unknown[]) {
    enter('WebAssembly.Table()', () => {
      checkDescriptor(descriptor, 'table');
      const element = `${descriptor.element}`;
      if (element !== 'anyfunc' && element !== 'externref') {
        throw typeError("Descriptor property 'element' must be a WebAssembly reference type");
      }
      const type = valueTypes[element];
      const [initial, maximum] = readLimits(descriptor, mostElements, 0xffffffff);
      const given = rest[0] === undefined ? [] : rest;
      const problem = 'Argument 2 must be undefined or a value of type compatible with the type of the new table: ';
      const value = valueOrDefault(type, given, problem, '.');
      objectOf(host.wasmNewTable(type, initial, maximum, value), this);
    });
  }

  get length(): number {
    return within('WebAssembly.Table.length()', () => host.wasmTableSize(receiver(this, kinds.table, 'Table').id));
  }

  grow(delta: unknown, ...rest: unknown[]): number {
    return within('WebAssembly.Table.grow()', () => {
      const { id, type } = receiver(this, kinds.table, 'Table');
      const count = toUnsigned(delta, 'Argument 0');
      const before = host.wasmGrowTable(id, count, valueOrDefault(type, rest, 'Argument 1 is invalid: '));
      if (before < 0) throw createError('RangeError', `failed to grow table by ${count}`);
      return before;
    });
  }

  set(index: unknown, ...rest: unknown[]): void {
    within('WebAssembly.Table.set()', () => {
      const { id, type } = receiver(this, kinds.table, 'Table');
      const at = toUnsigned(index, 'Argument 0');
      if (at >= host.wasmTableSize(id)) host.wasmGetElement(id, at); // A bad index is reported before a bad value.
      host.wasmSetElement(id, at, valueOrDefault(type, rest, 'Argument 1 is invalid for table: '));
    });
  }

  get(index: unknown): unknown {
    return within('WebAssembly.Table.get()', () =>
      host.wasmGetElement(receiver(this, kinds.table, 'Table').id, toUnsigned(index, 'Argument 0')),
    );
  }
}

prototypes[kinds.table] = Table.prototype;
