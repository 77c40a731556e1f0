// Refuses a script the host's files with the embedded engine's messages. This is a courtesy and
// no defence: those files are not in the container at all.

import fs from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Access, isWithin, paths } from '../protocol.ts';
import { toError } from './agent.ts';
import { type Call, callSites, wrap } from './wrap.ts';

type Need = 'read' | 'write' | 'open' | undefined;

const own = [paths.workspace, '/tmp', paths.home, paths.private, '/dev', '/proc', '/sys'];
/** A script that names these means the host's. The image's other folders it may read. */
const meansTheHost = ['/etc', '/root', '/home', '/var', '/run'];

/** What each function needs of its leading arguments. */
const needs: [names: string, ...Need[]][] = [
  ['access exists stat lstat statfs readFile readdir opendir readlink realpath', 'read'],
  ['writeFile appendFile truncate mkdir mkdtemp rm rmdir unlink chmod chown lchown utimes lutimes', 'write'],
  ['open', 'open'],
  ['copyFile cp link', 'read', 'write'],
  ['rename', 'write', 'write'],
  ['symlink', undefined, 'write'],
];

const { existsSync } = fs;

function pathOf(value: unknown): string | undefined {
  if (value instanceof URL) return value.protocol === 'file:' ? fileURLToPath(value) : undefined;
  return typeof value === 'string' || Buffer.isBuffer(value) ? resolve(value.toString()) : undefined;
}

function opensToWrite(flags: unknown): boolean {
  return typeof flags === 'number' ? (flags & 3) !== 0 : typeof flags === 'string' && /[wa+]/.test(flags);
}

/** Packages and Node's loaders probe the image for libraries, fonts and browsers, and expect plain answers. */
function isCalledByScript(): boolean {
  const sites = callSites(16);
  const isRelay = (file: string): boolean =>
    file === '' || file === paths.preload || /^node:(fs|prelude|internal\/(fs|util|streams|process))/.test(file);
  const caller = sites.map((site) => site.getFileName() ?? '').find((file) => !isRelay(file)) ?? '';
  return !caller.startsWith('node:') && !caller.includes('/node_modules/');
}

function isAllowed(access: Access, need: 'read' | 'write', path: string): boolean {
  const holdsPath = (folder: string): boolean => isWithin(path, folder);
  if (access.write.some(holdsPath)) return true;
  const ownFolder = own.find(holdsPath);
  // A wide grant to read takes nothing from the guest's own folders.
  if (access.read.some((folder) => holdsPath(folder) && !(ownFolder && isWithin(ownFolder, folder))))
    return need === 'read';
  if (ownFolder) return true;
  const top = path.split('/')[1] ?? '';
  if (!access.usualFolders.includes(top)) return need === 'read' || path !== `/${top}`;
  return need === 'read' && (path === '/home' || (!meansTheHost.some(holdsPath) && existsSync(path)));
}

function refusal(access: Access, need: 'read' | 'write', path: string | undefined): Error | undefined {
  if (path === undefined) return undefined;
  const isHidden = access.hidden.some((folder) => isWithin(path, folder));
  if ((!isHidden && isAllowed(access, need, path)) || !isCalledByScript()) return undefined;
  const text = access.refusals[isHidden ? 'hidden' : need];
  return toError({ name: 'PermissionDenied', message: text.replaceAll('{path}', () => path) });
}

export function guardFiles(current: () => Access | undefined): void {
  for (const [names, ...needed] of needs) {
    const check = (args: unknown[]): Error | undefined => {
      const access = current();
      for (const [index, need] of needed.entries()) {
        const exact = need === 'open' ? (opensToWrite(args[1]) ? 'write' : 'read') : need;
        const error = access && exact && refusal(access, exact, pathOf(args[index]));
        if (error) return error;
      }
      return undefined;
    };
    for (const name of names.split(' ')) {
      wrap(fs, `${name}Sync`, (original, self, args) => {
        // A script's standard input is a socket, which cannot be opened by name.
        if (name === 'readFile' && args[0] === '/dev/stdin') args[0] = 0;
        const error = check(args);
        if (error && name !== 'exists') throw error;
        return error ? false : original.apply(self, args);
      });
      wrap(fs, name, (original, self, args) => {
        const callback = args.at(-1);
        const error = typeof callback === 'function' && check(args);
        return error ? process.nextTick(callback as Call, name !== 'exists' && error) : original.apply(self, args);
      });
      wrap(fs.promises, name, (original, self, args) => {
        const error = check(args);
        return error ? Promise.reject(error) : original.apply(self, args);
      });
    }
  }
}
