// Reads the cldr-json packages that package.json pins.

import { existsSync, readFileSync } from 'node:fs';
import type { LocaleFiles, SupplementalFiles, ZoneNames } from './cldr-schema.ts';
import { parentOf } from './icu.ts';

const pathOf = (name: string) => new URL(`node_modules/${name}.json`, import.meta.url);

export const readJSON = <File>(name: string): File => JSON.parse(readFileSync(pathOf(name), 'utf8'));

/** Returns a file of data that belongs to no one locale. */
export const supplemental = <Name extends keyof SupplementalFiles>(name: Name) =>
  readJSON<{ supplemental: SupplementalFiles[Name] }>(`cldr-core/supplemental/${name}`).supplemental;

/**
 * Returns a locale's file from a package such as "dates", with all that it inherits. The packages leave out a locale
 * that is the same as its parent, such as de-DE.
 */
export function localeFile<Name extends keyof LocaleFiles>(
  locale: string,
  kind: string,
  name: Name,
): LocaleFiles[Name] {
  const folder = locale === 'root' ? 'und' : locale;
  const file = `cldr-${kind}-full/main/${folder}/${name}`;
  if (existsSync(pathOf(file))) return readJSON<{ main: Record<string, LocaleFiles[Name]> }>(file).main[folder];
  const parent = parentOf(locale);
  // The root lacks only those files whose type allows for it.
  return parent ? localeFile(parent, kind, name) : (undefined as LocaleFiles[Name]);
}

export const isZone = (node: unknown): node is ZoneNames => (node as ZoneNames)._type === 'zone';

/** Yields the path and the value of each node of a tree that `isLeaf` accepts. */
export function* leaves<Leaf>(
  tree: object | undefined,
  isLeaf: (node: unknown, path: string) => node is Leaf,
  path = '',
): Generator<[string, Leaf]> {
  for (const [name, node] of Object.entries(tree ?? {})) {
    if (isLeaf(node, path + name)) yield [path + name, node];
    else if (typeof node === 'object') yield* leaves(node, isLeaf, `${path}${name}/`);
  }
}
