// Makes the engine's built-ins those of Node 24.

import { defineGlobals } from '../define.ts';
import { atomics } from './atomics.ts';
import { mendIteratorHelpers } from './iterators.ts';
import { addLastMatch } from './last-match.ts';
import { defineMethods } from './methods.ts';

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

/** The engine's own leaves a result negative when the width is a whole number of its limbs. */
function mendAsUintN(realm: Realm): void {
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

type Class = new (argument: never) => object;

function interceptConstruction(original: Class, construct: ProxyHandler<Class>['construct']): void {
  const replacement = new Proxy(original, { construct });
  defineMethods(original.prototype, { constructor: replacement });
  defineGlobals({ [original.name]: replacement });
}

/**
 * The engine frees an object the moment that it is unreachable. V8 waits for a full collection, which
 * a short script never sees, so a WeakRef keeps its target here, and no finalizer is called.
 */
function delayCollection(): void {
  const targets = new WeakMap<object, unknown>();
  interceptConstruction(WeakRef, (original, args, subclass) => {
    const reference = Reflect.construct(original, args, subclass);
    targets.set(reference, args[0]);
    return reference;
  });
  interceptConstruction(FinalizationRegistry, (original, [cleanUp], subclass) =>
    Reflect.construct(original, [typeof cleanUp === 'function' ? () => {} : cleanUp], subclass),
  );
}

export function mendRealm(realm: Realm): void {
  removeNewerMethods(realm);
  mendAsUintN(realm);
  mendIteratorHelpers(realm.Iterator.prototype);
  defineMethods(realm, { Atomics: atomics });
}

/** It runs once the Node layer is loaded, so the layer's top-level code sees the engine's own. */
export function matchNodeBuiltIns(): void {
  mendRealm(globalThis);
  delayCollection();
  addLastMatch();
}
