// The engine frees an object the moment that it is unreachable, so a WeakRef would lose its target at once. V8 waits
// for a full collection, which comes when the heap has grown or some seconds have passed, and which a short script
// never sees. This file holds targets and finalizers back until such a moment.

import { now } from '../clock.ts';
import { defineGlobals } from '../define.ts';
import { queueCompletion, schedule } from '../loop.ts';
import { natives } from '../natives.ts';
import { memoryUsage } from '../process/usage.ts';
import { defineMethods } from './methods.ts';

/** In milliseconds. */
const checkInterval = 100;
const longestWait = 4000;
const mostGrowth = 32 << 20;

let targets = new WeakMap<object, unknown>();
const finalizers: (() => void)[] = [];
/** The time and the heap's size at the last collection, or at the first weak reference. */
let last: { time: number; size: number } | undefined;

const measure = () => ({ time: now(), size: memoryUsage().heapUsed });

/** It never keeps the script alive. */
const timer = {
  due: 0,
  rank: 0,
  sequence: 0,
  index: -1,
  run(): void {
    const { time, size } = measure();
    if (last !== undefined && (time - last.time > longestWait || size - last.size > mostGrowth)) collect();
    schedule(timer, checkInterval);
  },
};

function collect(): void {
  targets = new WeakMap();
  natives.collectGarbage();
  last = measure();
  // By then the engine's own jobs have added the finalizers of what was freed just now.
  queueCompletion(() => {
    for (const finalizer of finalizers.splice(0)) queueCompletion(finalizer);
  });
}

function startCollecting(): void {
  if (last !== undefined) return;
  last = measure();
  schedule(timer, checkInterval);
}

type Class = new (argument: never) => object;

function interceptConstruction(original: Class, construct: ProxyHandler<Class>['construct']): void {
  const replacement = new Proxy(original, { construct });
  defineMethods(original.prototype, { constructor: replacement });
  defineGlobals({ [original.name]: replacement });
}

export function delayCollection(): void {
  const { deref } = WeakRef.prototype;
  defineMethods(WeakRef.prototype, {
    deref(this: WeakRef<object>): unknown {
      const target = deref.call(this);
      targets.set(this, target);
      return target;
    },
  });
  interceptConstruction(WeakRef, (original, args, subclass) => {
    const reference = Reflect.construct(original, args, subclass);
    targets.set(reference, args[0]);
    startCollecting();
    return reference;
  });
  interceptConstruction(FinalizationRegistry, (original, [cleanUp], subclass) => {
    const postpone = (held: unknown) => finalizers.push(() => cleanUp(held));
    startCollecting();
    return Reflect.construct(original, [typeof cleanUp === 'function' ? postpone : cleanUp], subclass);
  });
}
