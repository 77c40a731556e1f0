// Writes tables in the format that the Go package tables reads and describes.

import { parentOf } from './icu.js';

/** Joins the columns of a value, less the empty ones at the end. */
export const columns = (...values) => values.join('\t').replace(/\t+$/, '');

/** Joins the columns for the long, short and narrow widths, less those at the end that repeat the one before. */
export function widths(...values) {
  while (values.length > 1 && values.at(-1) === values.at(-2)) values.pop();
  return columns(...values);
}

/** Writes named values as columns of the form "name=value". */
export const pairs = (entries) => columns(...entries.map(([name, value]) => `${name}=${value}`));

export const pluralCategories = ['zero', 'one', 'two', 'few', 'many', 'other'];

/** Writes the plural forms that an object has under a prefix: that of "other", and then those that differ from it. */
export function pluralForms(object, prefix) {
  const other = object?.[`${prefix}-count-other`];
  if (other === undefined) return '';
  const special = pluralCategories.flatMap((category) => {
    const form = object[`${prefix}-count-${category}`] ?? other;
    return form === other ? [] : `${category}=${form}`;
  });
  return [other, ...special].join('\v');
}

/** Returns a function that gives the entries in which a locale differs from its parent. */
export function withoutInherited(entriesOf) {
  const known = new Map([[undefined, new Map()]]);
  const resolved = (locale) => {
    if (!known.has(locale)) known.set(locale, new Map([...entriesOf(locale)].filter(([, value]) => value)));
    return known.get(locale);
  };
  return (locale) => {
    const [own, inherited] = [resolved(locale), resolved(parentOf(locale))];
    const removed = [...inherited.keys()].filter((key) => !own.has(key)).map((key) => [key, '∅']);
    return [...[...own].filter(([key, value]) => value !== inherited.get(key)), ...removed];
  };
}

/** Returns the files of a table: one for its keys, and one for each language. */
export function tableFiles(name, locales, entriesOf, parent = parentOf) {
  const sections = new Map(locales.map((locale) => [locale, new Map(entriesOf(locale))]));
  const keys = [...new Set([...sections.values()].flatMap((section) => [...section.keys()]))].sort();
  const files = { [`${name}/keys`]: keys.join('\n') };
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
export const sharedTableFiles = (name, entries) => tableFiles(name, ['root'], () => entries);
