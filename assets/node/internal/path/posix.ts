// The functions of path.posix.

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

export function resolve(...paths: string[]): string {
  let joined = '';
  for (let i = paths.length - 1; i >= 0 && joined[0] !== '/'; i--) {
    if (typeof paths[i] !== 'string') validateString(paths[i], `paths[${i}]`);
    if (paths[i] !== '') joined = `${paths[i]}/${joined}`;
  }
  if (joined[0] !== '/') joined = `${process.cwd()}/${joined}`;
  const rooted = joined[0] === '/';
  const text = simplify(joined, rooted).join('/');
  return rooted ? `/${text}` : text || '.';
}

export function normalize(path: string): string {
  validateString(path, 'path');
  if (path === '') return '.';
  if (path[0] !== '.' && !path.includes('/.') && !path.includes('//')) return path;
  const rooted = path[0] === '/';
  const text = simplify(path, rooted).join('/');
  const ending = path.endsWith('/') ? '/' : '';
  if (text === '') return rooted ? '/' : `.${ending}`;
  return (rooted ? '/' : '') + text + ending;
}

export function isAbsolute(path: string): boolean {
  validateString(path, 'path');
  return path[0] === '/';
}

export function join(...paths: string[]): string {
  let joined = '';
  for (const path of paths) {
    validateString(path, 'path');
    if (path !== '') joined = joined === '' ? path : `${joined}/${path}`;
  }
  return normalize(joined);
}

export function relative(from: string, to: string): string {
  validateString(from, 'from');
  validateString(to, 'to');
  const source = simplify(resolve(from), true);
  const target = simplify(resolve(to), true);
  const shared = sharedLength(source, target);
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('/');
}

export function dirname(path: string): string {
  validateString(path, 'path');
  const rooted = path[0] === '/';
  const [start] = lastSegment(path, rooted ? 1 : 0);
  if (start <= 1) return rooted ? '/' : '.';
  return rooted && start === 2 ? '//' : path.slice(0, start - 1);
}

export function basename(path: string, suffix?: string): string {
  validateString(path, 'path');
  return baseOf(path, 0, suffix);
}

export function extname(path: string): string {
  return extensionOf(basename(path));
}

function parse(path: string): ParsedPath {
  validateString(path, 'path');
  const root = path[0] === '/' ? '/' : '';
  const [start, end] = lastSegment(path, root.length);
  return parsed(root, start > root.length ? path.slice(0, start - 1) : root, path.slice(start, end));
}

export const posix = {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  toNamespacedPath: (path: string): string => path,
  dirname,
  basename,
  extname,
  format: (parts: Partial<ParsedPath>): string => formatWith('/', parts),
  parse,
  matchesGlob(path: string, pattern: string): boolean {
    validateString(path, 'path');
    validateString(pattern, 'pattern');
    return matches(path, pattern);
  },
  sep: '/',
  delimiter: ':',
};
