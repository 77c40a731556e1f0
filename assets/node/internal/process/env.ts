// The process.env object.

import { hostSync } from '../host.ts';
import { ordinaryProxies } from '../types.ts';

const setZone = hostSync<[name: string], void>('process.setZone');

const variables: Record<string, string | undefined> = {};

function assign(name: string | symbol, value: unknown): true {
  variables[`${name as string}`] = `${value}`;
  if (name === 'TZ') setZone(`${value}`);
  return true;
}

/** Keeps every value a string, and follows TZ. */
export const env = new Proxy(variables, {
  set: (_, name, value) => assign(name, value),
  defineProperty: (_, name, descriptor) => assign(name, descriptor.value),
  deleteProperty(target, name) {
    if (name === 'TZ') setZone('');
    return Reflect.deleteProperty(target, name);
  },
});
ordinaryProxies.add(env);

export function fillEnv(given: Record<string, string>): void {
  Object.assign(variables, given);
  if (given.TZ !== undefined && given.TZ !== 'UTC') setZone(given.TZ);
}
