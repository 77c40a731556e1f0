// The functions of path.win32.

import process from '../../process.ts';
import { validateString } from '../validators.ts';
import { matches } from './glob.ts';
import {
  baseOf,
  extensionOf,
  formatWith,
  lastSegment,
  type ParsedPath,
  parsed,
  sharedLength,
  simplify,
} from './shared.ts';

const forward = (path: string): string => path.replaceAll('\\', '/');
const driveLength = (path: string): number => (/^[a-z]:/i.test(path) ? 2 : 0);
const startsWithReservedName = (path: string): boolean => /^(?:con|prn|aux|nul|(?:com|lpt)[1-9¹²³]):/i.test(path);

interface Root {
  /** A drive, a share or a namespace such as \\?, or nothing. */
  device: string;
  absolute: boolean;
  rest: string;
}

function splitRoot(given: string): Root {
  const path = forward(given);
  const share = /^\/\/([^/]+)\/+([^/]+)/.exec(path);
  if (share !== null) {
    if (share[1] === '.' || share[1] === '?') return { device: `\\\\${share[1]}`, absolute: true, rest: path.slice(4) };
    return { device: `\\\\${share[1]}\\${share[2]}`, absolute: true, rest: path.slice(share[0].length) };
  }
  const drive = driveLength(path);
  return { device: path.slice(0, drive), absolute: path[drive] === '/', rest: path.slice(drive) };
}

/** The length of the root as it is written, with one separator after it. */
function rootLength(path: string): number {
  return /^(?:\/\/[^/]+\/+[^/]+\/?|[a-z]:\/?|\/)/i.exec(path)?.[0].length ?? 0;
}

function resolve(...paths: string[]): string {
  let device = '';
  let rest = '';
  let absolute = false;
  for (let i = paths.length - 1; i >= -1 && !(absolute && device !== ''); i--) {
    if (i >= 0) validateString(paths[i], `paths[${i}]`);
    const root = splitRoot(i >= 0 ? paths[i] : process.cwd());
    if (device === '') device = root.device;
    else if (root.device !== '' && root.device.toLowerCase() !== device.toLowerCase()) continue;
    if (!absolute) {
      rest = `${root.rest}/${rest}`;
      absolute = root.absolute;
    }
  }
  const text = simplify(rest, absolute).join('\\');
  return absolute ? `${device}\\${text}` : device + text || '.';
}

function normalize(path: string): string {
  validateString(path, 'path');
  if (path === '') return '.';
  const reserved = startsWithReservedName(path) ? path.slice(0, path.indexOf(':') + 1) : '';
  const { device, absolute, rest } = splitRoot(path);
  let text = simplify(rest.slice(reserved.length), absolute).join('\\');
  if (text === '' && !absolute) text = '.';
  if (text !== '' && /[\\/]$/.test(path)) text += '\\';
  if (reserved !== '') return `.\\${reserved}${text}`;
  // A relative path must not come to look like one with a drive.
  if (device === '' && !absolute && (driveLength(text) > 0 || /:(?:[\\/]|$)/.test(path))) return `.\\${text}`;
  return absolute ? `${device}\\${text}` : device + text;
}

function isAbsolute(path: string): boolean {
  validateString(path, 'path');
  return /^(?:[a-z]:)?[\\/]/i.test(path);
}

function join(...paths: string[]): string {
  for (const path of paths) validateString(path, 'path');
  const given = paths.filter((path) => path !== '');
  const joined = given.join('\\');
  // Only a first part that names a server may make a share.
  return normalize(/^[\\/]{2}[^\\/]/.test(given[0] ?? '') ? joined : joined.replace(/^[\\/]{2,}/, '\\'));
}

function relative(from: string, to: string): string {
  validateString(from, 'from');
  validateString(to, 'to');
  const resolved = resolve(to);
  const segments = (path: string): string[] => path.split('\\').filter((segment) => segment !== '');
  const source = segments(resolve(from).toLowerCase());
  const shared = sharedLength(source, segments(resolved.toLowerCase()));
  const target = segments(resolved);
  if (shared === 0 && source.length + target.length > 0) return resolved;
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('\\');
}

function toNamespacedPath(path: string): string {
  if (typeof path !== 'string' || path === '') return path;
  const resolved = resolve(path);
  if (resolved.length <= 2) return path;
  if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC\\${resolved.slice(2)}`;
  return /^[a-z]:\\/i.test(resolved) ? `\\\\?\\${resolved}` : resolved;
}

function parse(path: string): ParsedPath {
  validateString(path, 'path');
  const text = forward(path);
  const root = path.slice(0, rootLength(text));
  const [start, end] = lastSegment(text, root.length);
  return parsed(root, start > root.length ? path.slice(0, start - 1) : root, path.slice(start, end));
}

function basename(path: string, suffix?: string): string {
  validateString(path, 'path');
  return baseOf(forward(path), driveLength(path), suffix);
}

export const win32 = {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  toNamespacedPath,
  dirname: (path: string): string => parse(path).dir || '.',
  basename,
  extname: (path: string): string => extensionOf(basename(path)),
  format: (parts: Partial<ParsedPath>): string => formatWith('\\', parts),
  parse,
  matchesGlob(path: string, pattern: string): boolean {
    validateString(path, 'path');
    validateString(pattern, 'pattern');
    return matches(forward(path), pattern);
  },
  sep: '\\',
  delimiter: ';',
};
