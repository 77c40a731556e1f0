// Reads the cldr-json packages that package.json pins.

import { existsSync, readFileSync } from 'node:fs';
import { parentOf } from './icu.js';

const pathOf = (name) => new URL(`node_modules/${name}.json`, import.meta.url);

export const readJSON = (name) => JSON.parse(readFileSync(pathOf(name), 'utf8'));

/** Returns a file of data that belongs to no one locale. */
export const supplemental = (name) => readJSON(`cldr-core/supplemental/${name}`).supplemental;

/**
 * Returns a locale's file from a package such as "dates", with all that it inherits. The packages leave out a locale
 * that is the same as its parent, such as de-DE.
 */
export function localeFile(locale, kind, name) {
  const folder = locale === 'root' ? 'und' : locale;
  const file = `cldr-${kind}-full/main/${folder}/${name}`;
  if (existsSync(pathOf(file))) return readJSON(file).main[folder];
  return locale === 'root' ? undefined : localeFile(parentOf(locale), kind, name);
}

/** Yields the path and the value of each node of a tree that `isLeaf` accepts. */
export function* leaves(tree, isLeaf, path = '') {
  for (const [name, node] of Object.entries(tree ?? {})) {
    if (isLeaf(node, path + name)) yield [path + name, node];
    else if (typeof node === 'object') yield* leaves(node, isLeaf, `${path}${name}/`);
  }
}
