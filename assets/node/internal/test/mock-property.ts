// mock.property of node:test, which records each read and write of a property.

import { invalidArgValue } from '../errors.ts';
import { validateInteger } from '../validators.ts';

/** Replaces the property with an accessor, and returns the controls of the mock. */
export function mockProperty(object: object, key: PropertyKey, ...replacement: [value?: unknown]) {
  const original = Object.getOwnPropertyDescriptor(object, key);
  if (original === undefined) throw invalidArgValue('propertyName', key, 'is not a property of the object');
  let value: unknown = replacement.length > 0 ? replacement[0] : Reflect.get(object, key);
  let accesses: object[] = [];
  const once = new Map<number, unknown>();

  function access(type: 'get' | 'set', usual: unknown): unknown {
    const result = once.has(accesses.length) ? once.get(accesses.length) : usual;
    once.delete(accesses.length);
    accesses.push(Object.setPrototypeOf({ type, value: result, stack: new Error() }, null));
    return result;
  }

  function set(next: unknown): void {
    if (!original?.writable) throw invalidArgValue('propertyName', key, 'cannot be set');
    value = access('set', next);
  }

  Object.defineProperty(object, key, { get: () => access('get', value), set });
  return {
    get accesses(): object[] {
      return [...accesses];
    },
    accessCount: (): number => accesses.length,
    mockImplementation: set,
    mockImplementationOnce(next: unknown, onAccess = accesses.length): void {
      validateInteger(onAccess, 'onAccess', accesses.length);
      once.set(onAccess, next);
    },
    resetAccesses(): void {
      accesses = [];
    },
    restore: (): void => void Object.defineProperty(object, key, original),
  };
}
