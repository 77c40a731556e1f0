// Hashes and ciphers are streams, but few scripts use them as streams. Setting a stream up costs more than hashing, so
// it is put off until its first use.

import { initTransform, Transform, type TransformOptions } from '../stream/duplex.ts';

export class LazyStream extends Transform {
  declare _options: TransformOptions | undefined;
}

const states = ['_readableState', '_writableState'] as const;

for (const name of states) {
  Object.defineProperty(LazyStream.prototype, name, {
    get(this: LazyStream): unknown {
      if (!Object.hasOwn(this, '_options')) return undefined; // The receiver is a prototype, not an instance.
      for (const each of states) this[each] = undefined as never;
      initTransform(this, { ...this._options, decodeStrings: false });
      return this[name];
    },
    set(this: LazyStream, value: unknown): void {
      Object.defineProperty(this, name, { value, enumerable: true, writable: true, configurable: true });
    },
    enumerable: true,
    configurable: true,
  });
}

/** Gives an object state that neither inspection nor JSON shows. */
export function hide<Owner extends object, Key extends keyof Owner>(owner: Owner, key: Key, value: Owner[Key]): void {
  Object.defineProperty(owner, key, { value });
}
