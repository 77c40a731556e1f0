// Notices native code that reads files without going through Node's fs: addons, SQLite and WASI.

import { attempt } from '../disk.ts';
import { beforeBlindReader, guardsReads } from './files.ts';
import { type Call, callSites, wrap } from './wrap.ts';

type Members = Record<PropertyKey, unknown>;

/** Whether the innermost module that is being evaluated belongs to a package. */
function isPackageLoading(): boolean {
  const sites = callSites(64);
  const isLoader = (site: NodeJS.CallSite): boolean =>
    /^node:internal\/modules\//.test(site.getFileName() ?? '') &&
    /(_compile|run|runSync)$/.test(site.getFunctionName() ?? '');
  const evaluated = sites.slice(0, Math.max(sites.findIndex(isLoader), 0)).at(-1);
  return evaluated?.getFileName()?.includes('/node_modules/') ?? false;
}

/**
 * An addon counts as a reader from its first use, and not from its import. A script can therefore import an
 * image library, fetch a picture, and only then lose its network.
 */
function watchAddon(module: { exports: unknown }): void {
  let isUsed = false;
  const use = (): void => {
    if (isUsed || isPackageLoading()) return;
    isUsed = true;
    beforeBlindReader('');
  };
  const watched = new Map<unknown, unknown>();
  const watch = (value: unknown): unknown => {
    if (Object(value) !== value || ArrayBuffer.isView(value)) return value;
    if (watched.has(value)) return watched.get(value);
    const original = value as Call & Members;
    const members = Reflect.ownKeys(original).map(
      (name) => [name, Object.getOwnPropertyDescriptor(original, name)] as const,
    );
    // A class's static methods may be fixed, and a proxy must show fixed members as they are. So it gets a copy.
    const isFixed = members.some(
      ([, each]) => typeof each?.value === 'function' && !each.writable && !each.configurable,
    );
    const owner = typeof value === 'function' && isFixed ? original.bind(undefined) : original;
    watched.set(value, typeof value === 'function' ? callingFirst(use, original, owner) : value);
    for (const [name, member = {}] of members) {
      // An instance comes from a call that is watched, so its methods need not be.
      const replacement = name === 'prototype' || name === 'constructor' ? member.value : watch(member.value);
      if (replacement === member.value && owner === original) continue;
      const isSet = Reflect.defineProperty(owner, name, 'value' in member ? { ...member, value: replacement } : member);
      if (!isSet) beforeBlindReader('');
    }
    return watched.get(value);
  };
  module.exports = watch(module.exports);
}

/** Returns a function or class that behaves as the original, and has the members of `shown`. */
function callingFirst(before: (args: unknown[]) => void, original: Call, shown: Call = original): Call {
  const proxy: Call = new Proxy(shown, {
    apply(_, self, args) {
      before(args);
      return Reflect.apply(original, self === proxy ? original : self, args);
    },
    construct(_, args, newTarget) {
      before(args);
      return Reflect.construct(original, args, newTarget === proxy ? original : newTarget);
    },
  });
  return proxy;
}

/** Loads a built-in module without its warning, which a script that never imports it must not get. */
function loadQuietly(name: string): Members | undefined {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const loaded = attempt(() => require(name) as Members);
  process.emitWarning = emitWarning;
  return loaded;
}

function watchClass(owner: Members | undefined, name: string, readsFiles: (args: unknown[]) => boolean): void {
  const original = owner?.[name];
  if (!owner || typeof original !== 'function') return;
  owner[name] = callingFirst((args) => readsFiles(args) && beforeBlindReader(String(args[0])), original as Call);
}

export function watchNativeCode(): void {
  wrap(process, 'dlopen', (dlopen, self, args) => {
    const result = dlopen.apply(self, args);
    if (guardsReads()) watchAddon(args[0] as { exports: unknown });
    else beforeBlindReader('');
    return result;
  });
  wrap(process, 'execve', (execve, self, args) => {
    beforeBlindReader(String(args[1]));
    return execve.apply(self, args);
  });
  // Even a database in memory can attach a file.
  watchClass(loadQuietly('node:sqlite'), 'DatabaseSync', () => true);
  watchClass(loadQuietly('node:wasi'), 'WASI', ([options]) => Boolean((options as Members | undefined)?.preopens));
}
