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

/** A larger member would compress better, but each is decompressed whole for the sake of one language. */
const mostGroupBytes = 256_000;

/** Most scripts need only these, which therefore share a member with no other. */
const usualLanguages = ['root', 'en'];

/** Puts languages of one script and region next to each other, since they compress better together. */
function groupLanguages(texts: Map<string, string>) {
  const groups = usualLanguages.filter((language) => texts.has(language)).map((language) => [language]);
  const keyed = [...texts.keys()]
    .filter((language) => !usualLanguages.includes(language))
    .map((language) => {
      const { script, region } = new Intl.Locale(language).maximize();
      return [`${script}-${region}`, language];
    });
  let room = 0;
  for (const [, language] of keyed.sort()) {
    const size = Buffer.byteLength(texts.get(language) ?? '');
    if (size > room) {
      groups.push([]);
      room = mostGroupBytes;
    }
    groups[groups.length - 1].push(language);
    room -= size;
  }
  return groups;
}

/** Returns the files of a table: one for its keys, and one for each group of languages. */
export function tableFiles(
  name: string,
  locales: string[],
  entriesOf: (locale: string) => Entries,
  parent: (locale: string) => string | undefined = parentOf,
) {
  const sections = new Map(locales.map((locale) => [locale, new Map(entriesOf(locale))]));
  const keys = [...new Set([...sections.values()].flatMap((section) => [...section.keys()]))].sort();
  const texts = new Map<string, string>();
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
    const [language] = locale.split('-');
    if (!sections.has(language)) throw new Error(`${name} has ${locale}, but not ${language}`);
    texts.set(language, `${texts.get(language) ?? ''}${text}\f`);
  }
  const files: Record<string, string> = { [`${name}/keys`]: keys.join('\n') };
  for (const group of groupLanguages(texts)) {
    const names = group.map((language) => `${name}/${language}`);
    files[names.join(',')] = group.map((language) => texts.get(language)).join('');
  }
  return files;
}

/** Returns the files of a table that is the same for all locales. */
export const sharedTableFiles = (name: string, entries: Entries) => tableFiles(name, ['root'], () => entries);
