// This file signals a feature that Node has and this engine lacks. The router acts on it.

import { hostSync } from './host.ts';

const signal = hostSync<[feature: string], never>('process.unsupported');

/**
 * Moves the job to Docker or, where it cannot move, throws ERR_SANDBOX_UNSUPPORTED.
 * Name the feature as a script's author would: "crypto.createDiffieHellman", "the locale 'th' in Intl.ListFormat".
 */
export function unsupported(feature: string): never {
  return signal(feature);
}

/** A stand-in for a function or class: harmless to import, test for or extend, and a signal when called. */
export function unsupportedFunction(feature: string): (...args: unknown[]) => never {
  const standIn = function (): never {
    return signal(feature);
  };
  return Object.defineProperty(standIn, 'name', { value: feature.slice(feature.lastIndexOf('.') + 1) });
}

/** Stand-ins for several functions or classes of one owner, to spread into its exports. */
export function unsupportedFunctions<Name extends string>(
  owner: string,
  names: readonly Name[],
): Record<Name, (...args: unknown[]) => never> {
  const entries = names.map((name) => [name, unsupportedFunction(`${owner}.${name}`)]);
  return Object.fromEntries(entries) as Record<Name, (...args: unknown[]) => never>;
}

/** A stand-in for an object, which signals when it is iterated, or any of its named properties is read. */
export function unsupportedObject(feature: string): object {
  return new Proxy(
    {},
    {
      get(_, key) {
        if (key === Symbol.iterator) return () => signal(feature);
        return typeof key === 'symbol' || key === 'then' ? undefined : signal(`${feature}.${key}`);
      },
      ownKeys: () => signal(feature),
    },
  );
}
