// Writes tables in the format that the Go package tables reads and describes.

import { parentOf } from './icu.ts';

/** The keys and values of a table. An entry with no value is left out. */
export type Entries = Iterable<[key: string, value: string | undefined]>;

/** Members of the archive, by name. */
export type Files = Record<string, string | Buffer>;

type Column = string | number | boolean | undefined;

/** Joins the columns of a value, less the empty ones at the end. */
export const columns = (...values: Column[]) => values.join('\t').replace(/\t+$/, '');

/** Joins the columns for the long, short and narrow widths, less those at the end that repeat the one before. */
export function widths(...values: Column[]) {
  while (values.length > 1 && values.at(-1) === values.at(-2)) values.pop();
  return columns(...values);
}

/** Writes named values as columns of the form "name=value". */
export const pairs = (entries: string[][]) => columns(...entries.map(([name, value]) => `${name}=${value}`));

export const pluralCategories = ['zero', 'one', 'two', 'few', 'many', 'other'];

/** Writes the plural forms that an object has under a prefix: that of "other", and then those that differ from it. */
export function pluralForms(object: Record<string, string | undefined> | undefined, prefix: string) {
  const other = object?.[`${prefix}-count-other`];
  if (other === undefined) return '';
  const special = pluralCategories.flatMap((category) => {
    const form = object?.[`${prefix}-count-${category}`] ?? other;
    return form === other ? [] : `${category}=${form}`;
  });
  return [other, ...special].join('\v');
}

/** Returns a function that gives the entries in which a locale differs from its parent. */
export function withoutInherited(entriesOf: (locale: string) => Entries) {
  const known = new Map<string | undefined, Map<string, string | undefined>>();
  const resolved = (locale: string | undefined) => {
    const entries = known.get(locale) ?? new Map([...(locale ? entriesOf(locale) : [])].filter(([, value]) => value));
    known.set(locale, entries);
    return entries;
  };
  return (locale: string): Entries => {
    const [own, inherited] = [resolved(locale), resolved(parentOf(locale))];
    const removed = [...inherited.keys()].filter((key) => !own.has(key)).map((key): [string, string] => [key, '∅']);
    return [...[...own].filter(([key, value]) => value !== inherited.get(key)), ...removed];
  };
}

/** Returns the files of a table: one for its keys, and one for each language. */
export function tableFiles(
  name: string,
  locales: string[],
  entriesOf: (locale: string) => Entries,
  parent: (locale: string) => string | undefined = parentOf,
) {
  const sections = new Map(locales.map((locale) => [locale, new Map(entriesOf(locale))]));
  const keys = [...new Set([...sections.values()].flatMap((section) => [...section.keys()]))].sort();
  const files: Record<string, string> = { [`${name}/keys`]: keys.join('\n') };
  for (const [locale, section] of sections) {
    let text = `${locale} ${parent(locale) ?? ''}`;
    let previous = 0;
    keys.forEach((key, index) => {
      const value = section.get(key);
      if (!value) return;
      if (/[\n\f]/.test(value)) throw new Error(`${key} of ${locale} holds a separator`);
      text += `\n${index - previous} ${value}`;
      previous = index;
    });
    const file = `${name}/${locale.split('-')[0]}`;
    files[file] = `${files[file] ?? ''}${text}\f`;
  }
  return files;
}

/** Returns the files of a table that is the same for all locales. */
export const sharedTableFiles = (name: string, entries: Entries) => tableFiles(name, ['root'], () => entries);
