// The code that path.posix and path.win32 share. Each passes text whose separators are all '/'.

import { validateObject, validateString } from '../validators.ts';

export interface ParsedPath {
  root: string;
  dir: string;
  base: string;
  ext: string;
  name: string;
}

/** Drops the empty and '.' segments, and applies '..'. A '..' at the root is dropped. */
export function simplify(path: string, rooted: boolean): string[] {
  const kept: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '' || segment === '.') continue;
    if (segment !== '..') kept.push(segment);
    else if (kept.length > 0 && kept[kept.length - 1] !== '..') kept.pop();
    else if (!rooted) kept.push(segment);
  }
  return kept;
}

/** The bounds of the last segment at or after `from`, without the separators that follow it. */
export function lastSegment(path: string, from: number): [start: number, end: number] {
  let end = path.length;
  while (end > from && path[end - 1] === '/') end--;
  return [end === from ? from : Math.max(path.lastIndexOf('/', end - 1) + 1, from), end];
}

export function extensionOf(base: string): string {
  const dot = base.lastIndexOf('.');
  return dot <= 0 || base === '..' ? '' : base.slice(dot);
}

export function baseOf(path: string, from: number, suffix: unknown): string {
  const [start, end] = lastSegment(path, from);
  const base = path.slice(start, end);
  if (suffix === undefined) return base;
  validateString(suffix, 'suffix');
  if (suffix === path) return '';
  return suffix !== '' && suffix !== base && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

export function parsed(root: string, dir: string, base: string): ParsedPath {
  const ext = extensionOf(base);
  return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

export function formatWith(separator: string, parts: Partial<ParsedPath>): string {
  validateObject(parts, 'pathObject');
  const extension = parts.ext ? `${parts.ext[0] === '.' ? '' : '.'}${parts.ext}` : '';
  const base = parts.base || `${parts.name || ''}${extension}`;
  const dir = parts.dir || parts.root;
  if (!dir) return base;
  return dir === parts.root ? `${dir}${base}` : `${dir}${separator}${base}`;
}

/** How many leading segments two lists share. */
export function sharedLength(a: string[], b: string[]): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}
