// The CryptoKey class of WebCrypto.

import { keyBrands } from '../../types.ts';
import { checkInternalUse, defineInterface, internalUse } from '../../web/interface.ts';
import { type KeyType, type Material, materials, sameMaterial, typeOf } from '../material.ts';

export interface KeyAlgorithm {
  name: string;
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
  hash?: { name: string };
}

/** The internal state of a key. A script gets copies, which it may change. */
export interface Key {
  material: Material;
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
}

const keys = new WeakMap<object, Key>();

export const keyOf = (value: unknown): Key | undefined => keys.get(value as object);

export class CryptoKey {
  readonly #key: Key;
  readonly #algorithm: KeyAlgorithm;
  readonly #usages: string[];

  constructor(token: typeof internalUse, key: Key) {
    checkInternalUse(token);
    const { hash, publicExponent } = key.algorithm;
    this.#key = key;
    this.#algorithm = {
      ...key.algorithm,
      ...(hash && { hash: { ...hash } }),
      ...(publicExponent && { publicExponent: new Uint8Array(publicExponent) }),
    };
    this.#usages = [...key.usages];
    keys.set(this, key);
    materials.set(this, key.material);
    keyBrands.cryptoKeys.add(this);
  }

  get type(): KeyType {
    return typeOf(this.#key.material);
  }

  get extractable(): boolean {
    return this.#key.extractable;
  }

  get algorithm(): KeyAlgorithm {
    return this.#algorithm;
  }

  get usages(): string[] {
    return this.#usages;
  }
}

defineInterface(CryptoKey, ({ type, extractable, algorithm, usages }) => ({ type, extractable, algorithm, usages }));

export const toCryptoKey = (key: Key): CryptoKey => new CryptoKey(internalUse, key);

/** Whether two CryptoKeys hold the same key and attributes. */
export function sameCryptoKey(a: object, b: object): boolean {
  const [first, second] = [keyOf(a), keyOf(b)];
  if (!first || !second) return false;
  const attributes = ({ algorithm, extractable, usages }: Key): string =>
    JSON.stringify([algorithm, extractable, usages]);
  return attributes(first) === attributes(second) && sameMaterial(first.material, second.material);
}
