// Tells the agent of each use of FILES_DIR or a granted path just before it happens, so that the agent can
// fetch what is needed (see files/cache.ts). This is no defence: a process that does not tell finds
// locked placeholders, and the host knows what it has handed over.
//
// The calls are caught at Node's fs binding, through which the callback, promise and synchronous functions,
// the streams and the module loaders all go.

import fs from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt } from '../disk.ts';
import { type Failure, type FileSettings, isWithin, type Need, type Provision, paths } from '../protocol.ts';
import { askNow, toError } from './agent.ts';
import { forget, recall, remember } from './recent.ts';
import { type Call, wrap } from './wrap.ts';

type PathNeed = Exclude<Need, { to: 'run' }>;
type Details = PathNeed extends infer Each ? (Each extends unknown ? Omit<Each, 'path' | 'follow'> : never) : never;
/** Prepares a call, and may change its arguments. It returns the mode that a stat result is to show. */
type Hook = (args: unknown[]) => number | undefined;

const { O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, COPYFILE_EXCL } = fs.constants;

const watchEveryMs = 250;

/** It is undefined until the job has arrived. */
let settings: FileSettings | undefined;
/** This process may hold a descriptor of a placeholder. */
let hasAppended = false;
let hasSeenImport = false;
let hasWarned = false;

/** Carries a failure out of a hook. */
class Refusal {
  readonly failure: Failure;
  readonly path: string;

  constructor(failure: Failure, path: string) {
    this.failure = failure;
    this.path = path;
  }
}

function absolute(value: unknown): string | undefined {
  if (value instanceof URL) return attempt(() => fileURLToPath(value));
  const path = typeof value === 'string' ? value : value instanceof Uint8Array ? Buffer.from(value).toString() : '';
  // It is not normalised, since ".." after a link is not the folder before the link.
  return path === '' ? undefined : path.startsWith('/') ? path : `${attempt(process.cwd)}/${path.replace(/^\.\//, '')}`;
}

function mayConcernRoots(path: string, wholeTree: boolean): boolean {
  const { roots = [], hasLinks = false } = settings ?? {};
  const plain = resolve(path);
  const touches = (root: string): boolean =>
    isWithin(plain, root) || path.startsWith(`${root}/`) || (wholeTree && isWithin(root, plain));
  if (roots.some(touches)) return true;
  const isOwn = [paths.workspace, '/tmp', paths.home].some((folder) => isWithin(plain, folder));
  return hasLinks && roots.length > 0 && isOwn && !isWithin(plain, paths.modules);
}

function tell(value: unknown, details: Details, follow = true, always = false): Provision {
  const path = absolute(value);
  const wholeTree = details.to.endsWith(' all') || details.to === 'move';
  if (path === undefined || !settings?.roots.length || !(always || mayConcernRoots(path, wholeTree))) return {};
  const provision =
    recall(details.to, path) ?? remember(details.to, path, askNow({ op: 'files', need: { ...details, path, follow } }));
  if (provision.failure) throw new Refusal(provision.failure, String(value));
  return provision;
}

function tellOfDescriptor(fd: unknown, details: Details): Provision {
  return hasAppended ? tell(`/proc/${process.pid}/fd/${fd}`, details, true, true) : {};
}

function tellOfRead(args: unknown[], follow = true): undefined {
  args[0] = tell(args[0], { to: 'read' }, follow).instead ?? args[0];
}

function tellOfOpen(args: unknown[], flags: number): undefined {
  const [path] = args;
  const follow = !(flags & O_NOFOLLOW);
  if (flags & O_CREAT && flags & O_EXCL) return void tell(path, { to: 'create' }, false);
  if (!(flags & (O_WRONLY | O_RDWR))) return tellOfRead(args, follow);
  if (flags & O_TRUNC) return void tell(path, { to: 'overwrite' }, follow);
  if (flags & O_APPEND && tell(path, { to: 'append' }, follow).mode !== undefined) hasAppended = true;
  if (!(flags & O_APPEND) || flags & O_RDWR) tell(path, { to: 'edit' }, follow);
}

function tellOfMove([from, to]: unknown[]): undefined {
  const destination = absolute(to);
  if (destination !== undefined) tell(from, { to: 'move', destination }, false, mayConcernRoots(destination, false));
}

function plain(to: 'look' | 'change' | 'list' | 'read all' | 'remove folder', follow: boolean, ...at: number[]): Hook {
  return (args) => {
    for (const index of at) tell(args[index], { to }, follow);
    return undefined;
  };
}

const hooks: Record<string, Hook> = {
  stat: ([path]) => tell(path, { to: 'look' }).mode,
  lstat: ([path]) => tell(path, { to: 'look' }, false).mode,
  fstat: ([fd]) => tellOfDescriptor(fd, { to: 'look' }).mode,
  existsSync: plain('look', true, 0),
  realpath: plain('look', true, 0),
  statfs: plain('look', true, 0),
  readlink: plain('look', false, 0),
  access(args) {
    const { mode } = tell(args[0], { to: 'look' });
    const wanted = args[1] ?? 0;
    if (mode !== undefined && typeof wanted === 'number' && wanted <= 7 && ((mode >> 6) & wanted) === wanted)
      args[1] = 0;
    return undefined;
  },
  readdir: plain('list', true, 0),
  open: (args) => tellOfOpen(args, args[1] as number),
  openFileHandle: (args) => tellOfOpen(args, args[1] as number),
  readFileUtf8: (args) => tellOfOpen(args, args[1] as number),
  writeFileUtf8: (args) => tellOfOpen(args, args[2] as number),
  ftruncate: ([fd]) => void tellOfDescriptor(fd, { to: 'edit' }),
  copyFile(args) {
    tellOfRead(args);
    const isExclusive = (Number(args[2] ?? 0) & COPYFILE_EXCL) !== 0;
    tell(args[1], isExclusive ? { to: 'create' } : { to: 'overwrite', source: absolute(args[0]) ?? '' }, !isExclusive);
    return undefined;
  },
  cpSyncCheckPaths: plain('look', true, 0, 1),
  cpSyncOverrideFile: (args) => tellOfRead(args) ?? plain('change', true, 1)(args),
  cpSyncCopyDir: plain('read all', true, 0, 1),
  mkdir: ([path, , recursive]) => void tell(path, { to: recursive ? 'change' : 'make folder' }, recursive === true),
  mkdtemp: plain('change', false, 0),
  rename: tellOfMove,
  link: tellOfMove,
  symlink([target, path]) {
    tell(path, { to: 'symlink', target: String(target) }, false, true);
    if (settings) settings.hasLinks = true;
    return undefined;
  },
  unlink: plain('change', false, 0),
  rmdir: plain('remove folder', false, 0),
  rmSync: plain('change', false, 0),
  chmod(args) {
    args[1] = tell(args[0], { to: 'chmod', mode: args[1] as number }).mode ?? args[1];
    return undefined;
  },
  fchmod(args) {
    args[1] = tellOfDescriptor(args[0], { to: 'chmod', mode: args[1] as number }).mode ?? args[1];
    return undefined;
  },
  chown: plain('change', true, 0),
  lchown: plain('change', false, 0),
  utimes: plain('change', true, 0),
  lutimes: plain('change', false, 0),
  internalModuleStat(args) {
    hasSeenImport = true;
    // Some versions of Node pass the binding first.
    tell(args.at(-1), { to: 'import' });
    return undefined;
  },
  getFormatOfExtensionlessFile: tellOfRead,
  legacyMainResolve(args) {
    const path = String(args[0]).replace(/^file:\/\//, '');
    tell(path.replace(/\/package\.json$/, ''), { to: 'read all' });
    return undefined;
  },
};

/** These answer a failure with their result. */
const neverThrow = ['existsSync', 'internalModuleStat'];

function errorOf(thrown: unknown, syscall: string): unknown {
  if (!(thrown instanceof Refusal)) return thrown;
  const { failure, path } = thrown;
  if (failure.name || !/^E[A-Z]+$/.test(failure.code ?? '')) return toError(failure);
  const error = new Error(`${failure.message}, ${syscall} '${path}'`);
  return Object.assign(error, { errno: failure.errno, code: failure.code, syscall, path });
}

/** Puts a placeholder's true mode in the array from which Node makes a Stats. */
function showMode(fields: unknown, mode: number): unknown {
  if (fields instanceof Float64Array && !(Number(fields[1]) & 0o400)) fields[1] = (Number(fields[1]) & ~0o777) | mode;
  if (fields instanceof BigInt64Array) fields[1] = BigInt((Number(fields[1]) & ~0o777) | mode);
  return fields;
}

function hookBinding(name: string, hook: Hook, binding: Record<string, unknown>): void {
  wrap(binding, name, (original, self, args) => {
    const request = args.find((arg) => typeof (arg as { oncomplete?: Call } | null)?.oncomplete === 'function');
    const isPromised = args.includes(binding.kUsePromises);
    let mode: number | undefined;
    try {
      mode = hook(args);
    } catch (thrown) {
      if (neverThrow.includes(name)) return name === 'existsSync' ? false : -2;
      const error = errorOf(thrown, name === 'readdir' ? 'scandir' : /File(Utf8|Handle)$/.test(name) ? 'open' : name);
      if (isPromised) return Promise.reject(error);
      if (!request) throw error;
      return process.nextTick(() => (request as { oncomplete: Call }).oncomplete(error));
    }
    if (mode === undefined) return original.apply(self, args);
    const shown = mode;
    if (request)
      wrap(request, 'oncomplete', (done, from, [error, fields]) => done.call(from, error, showMode(fields, shown)));
    const result = original.apply(self, args);
    return isPromised
      ? (result as Promise<unknown>).then((fields) => showMode(fields, shown))
      : showMode(result, shown);
  });
}

/** Catches a public function whose work does not go through the binding. A failure shows as a locked path. */
function hookPublic(owner: object, names: string, prepare: (path: unknown, recursive: boolean) => void): void {
  for (const name of names.split(' ')) {
    wrap(owner, name, (original, self, args) => {
      attempt(() => prepare(args[0], (args[1] as { recursive?: unknown } | undefined)?.recursive === true));
      return original.apply(self, args);
    });
  }
}

/** The kernel sees only the container's copy change, so that is kept up to date for as long as it is watched. */
function hookWatcher(owner: object, name: string): void {
  wrap(owner, name, (watch, self, args) => {
    const path = absolute(args[0]);
    if (path === undefined || !mayConcernRoots(path, false)) return watch.apply(self, args);
    const refresh = (): void => void attempt(() => tell(path, { to: 'read all' }));
    refresh();
    const watcher = watch.apply(self, args) as Partial<fs.FSWatcher>;
    const timer = setInterval(refresh, watchEveryMs).unref();
    for (const event of ['close', 'stop']) watcher.once?.(event, () => clearInterval(timer));
    return watcher;
  });
}

/** Has all that fits fetched, before something starts whose reads cannot be seen. */
export function beforeBlindReader(command: string): void {
  if (!settings?.roots.length) return;
  forget();
  const { failure } = askNow({ op: 'files', need: { to: 'run', command } });
  if (!failure || hasWarned) return;
  hasWarned = true;
  attempt(() => fs.writeSync(2, `jsandbox: ${failure.message}\n`));
}

/** Whether a read of the user's files would cost this job its network. */
export function guardsReads(): boolean {
  return settings?.guardsReads ?? false;
}

/** Installs the hooks, and returns the function that turns them on. It is undefined if there are no shared roots. */
export function watchFiles(): (() => void) | undefined {
  const read = (): FileSettings => JSON.parse(fs.readFileSync(paths.fileSettings, 'utf8')) as FileSettings;
  if (read().roots.length === 0) return undefined;
  const internals = process as unknown as { binding(name: string): Record<string, unknown> };
  const binding = attempt(() => internals.binding('fs'));
  for (const [name, hook] of Object.entries(hooks)) if (binding) hookBinding(name, hook, binding);
  for (const owner of [fs, fs.promises]) {
    hookPublic(owner, 'opendir opendirSync', (path, recursive) => tell(path, { to: recursive ? 'list all' : 'list' }));
    hookPublic(owner, 'rm rmSync', (path, recursive) => recursive && tell(path, { to: 'remove all' }, false));
  }
  for (const name of ['watch', 'watchFile']) hookWatcher(fs, name);
  hookWatcher(fs.promises, 'watch');
  hookPublic(fs, 'openAsBlob', (path) => tell(path, { to: 'read all' }));
  hookPublic(process, 'chdir', (path) => tell(path, { to: 'look' }));
  hookPublic(process, 'loadEnvFile', (path) => tell(path ?? '.env', { to: 'read all' }));
  attempt(() => createRequire(paths.preload).resolve('./absent'));
  return () => {
    settings = read();
    // The module loaders of Node 20 and before do not go through the binding.
    if (!hasSeenImport) beforeBlindReader('');
  };
}
