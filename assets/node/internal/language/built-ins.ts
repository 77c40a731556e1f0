// Makes the engine's built-ins those of Node 24.

import { atomics } from './atomics.ts';
import { fixArrayFromAsync } from './from-async.ts';
import { fixIteratorHelpers } from './iterators.ts';
import { addLastMatch } from './last-match.ts';
import { defineMethods } from './methods.ts';
import { delayCollection } from './weak-references.ts';

export type Realm = typeof globalThis;

/** A script that used these would work here, and fail when it moved to Docker. */
function removeNewerMethods(realm: Realm): void {
  const newer: [object, string][] = [
    [realm.ArrayBuffer.prototype, 'immutable sliceToImmutable transferToImmutable'],
    [realm.Function.prototype, 'fileName lineNumber columnNumber'],
    [realm.Iterator, 'concat zip zipKeyed'],
    [realm.Map.prototype, 'getOrInsert getOrInsertComputed'],
    [realm.WeakMap.prototype, 'getOrInsert getOrInsertComputed'],
    [realm.Math, 'sumPrecise'],
    [realm.Uint8Array, 'fromBase64 fromHex'],
    [realm.Uint8Array.prototype, 'toBase64 toHex setFromBase64 setFromHex'],
  ];
  for (const [owner, names] of newer) for (const name of names.split(' ')) Reflect.deleteProperty(owner, name);
}

/** The engine's BigInt.asUintN leaves a result negative when the width is a whole number of its limbs. */
function fixAsUintN(realm: Realm): void {
  const { asIntN } = realm.BigInt;
  const range64 = 1n << 64n;
  defineMethods(realm.BigInt, {
    asUintN(bits: number, value: bigint): bigint {
      const signed = asIntN(bits, value);
      if (signed >= 0n) return signed;
      return signed + (bits === 64 ? range64 : 1n << BigInt(Math.trunc(bits)));
    },
  });
}

export function fixRealm(realm: Realm): void {
  removeNewerMethods(realm);
  fixAsUintN(realm);
  fixArrayFromAsync(realm.Array);
  addLastMatch(realm.RegExp);
  fixIteratorHelpers(realm.Iterator.prototype);
  defineMethods(realm, { Atomics: atomics });
}

/** This runs after the Node layer has loaded, so the layer's top-level code sees the engine's unchanged built-ins. */
export function matchNodeBuiltIns(): void {
  fixRealm(globalThis);
  delayCollection();
}
