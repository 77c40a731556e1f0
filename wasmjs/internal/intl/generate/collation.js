// The table "collations", and a file for each order, in the format that the Go package collation reads and describes.

import { CollationData } from './collation-data.js';
import { bundle, items, localesIn, parentOf } from './icu.js';
import { codePoints, counted, encodeLists, gaps } from './lists.js';
import { columns, tableFiles } from './table.js';

/** The first primary weights of unassigned code points, and of numbers in numeric order. */
const unassigned = 0xfe000001;
const numeric = (root) => (root.options & 0xff000000) >>> 0;

/** Sorted by weight and split into lists of like values, the mappings compress to a fraction of their size. */
function mappingLists(mappings, rankOf) {
  const sorted = mappings.toSorted((a, b) => (a.elements[0]?.[0] ?? 0) - (b.elements[0]?.[0] ?? 0));
  const elements = sorted.flatMap((mapping) => mapping.elements);
  return [
    gaps(sorted.map(({ point }) => point)),
    sorted.flatMap(({ before, after, elements }) => [elements.length, ...counted(before), ...counted(after)]),
    gaps(elements.map(([primary]) => rankOf.get(primary))),
    elements.map(([, secondary]) => secondary),
    elements.map(([, , tertiary]) => tertiary),
  ];
}

/** Returns the first rank of each run of primary weights that move together, and the place of that run. */
function scriptRuns(placeOf, primaries) {
  const places = primaries.map(placeOf);
  return places.flatMap((place, rank) => (place === places[rank - 1] ? [] : [rank, place]));
}

/** Returns what Unicode normalization needs, in Node's version: decompositions, and the ranks of combining classes. */
function normalizationLists() {
  const characters = codePoints.map((point) => String.fromCodePoint(point));
  const decomposes = (text) => text.normalize('NFD') !== text;
  const composed = characters.filter((character) => decomposes(character) && !/[가-힣]/.test(character));
  const marks = characters.filter((c) => !decomposes(c) && (decomposes(`\u0345${c}`) || decomposes(`${c}\u0334`)));
  marks.sort((a, b) => decomposes(a + b) - decomposes(b + a));
  let rank = 1;
  return [
    composed.flatMap((character) => [character.codePointAt(0), ...counted(character.normalize('NFD'))]),
    marks.flatMap((mark, i) => [mark.codePointAt(0), i > 0 && decomposes(mark + marks[i - 1]) ? ++rank : rank]),
  ];
}

/** Returns each distinct order that ICU has, with the mappings in which it differs from the root order. */
function readOrders() {
  const data = new CollationData(items.get('coll/ucadata.icu'));
  const inRoot = codePoints.map((point) => data.mappingsOf(point));
  const orders = new Map([['root', { name: 'root', data, mappings: inRoot.flat() }]]);
  const names = new Map();
  for (const locale of localesIn('coll/')) {
    for (const [type, { '%%CollationBin': binary }] of Object.entries(bundle(`coll/${locale}`).collations ?? {})) {
      if (!binary) continue;
      const key = binary.toString('base64');
      if (!orders.has(key)) {
        const data = new CollationData(binary);
        const mappings = [];
        for (const point of data.trie.length > 0 ? codePoints : []) {
          const own = data.mappingsOf(point);
          if (own.length > 0 && JSON.stringify(own) !== JSON.stringify(inRoot[point])) mappings.push(...own);
        }
        orders.set(key, { name: `${locale}-${type}`, data, mappings });
      }
      names.set(`${locale}/${type}`, orders.get(key));
    }
  }
  return { orders: [...orders.values()], names };
}

const bcp47Types = { dictionary: 'dict', phonebook: 'phonebk', traditional: 'trad' };

function* localeEntries(locale, names) {
  const collations = bundle(`coll/${locale}`).collations ?? {};
  yield ['default', bcp47Types[collations.default] ?? collations.default];
  for (const type of Object.keys(collations)) {
    const order = names.get(`${locale}/${type}`);
    if (!order) continue;
    const { options } = order.data;
    const caseFirst = options & 0x200 ? (options & 0x100 ? 'upper' : 'lower') : 'false';
    yield [bcp47Types[type] ?? type, columns(order.name, caseFirst, (options & 0xc) !== 0, (options & 0x800) !== 0)];
  }
}

export function collationFiles() {
  const { orders, names } = readOrders();
  const [root, ...tailorings] = orders;
  const used = orders.flatMap(({ mappings }) => mappings.flatMap(({ elements }) => elements.map(([first]) => first)));
  const primaries = [...new Set([0, numeric(root.data), unassigned, ...used])].sort((a, b) => a - b);
  const rankOf = new Map(primaries.map((primary, rank) => [primary, rank]));

  // ICU maps U+FDD1 with a sample of each group of characters to the first weight of the group.
  const firstSymbol = root.data.mappingsOf(0xfdd1).find(({ after }) => after === '☺').elements[0][0];
  const landmarks = [firstSymbol, numeric(root.data), unassigned].map((primary) => rankOf.get(primary));
  const zeros = codePoints
    .filter((point) => /\p{Nd}/u.test(String.fromCodePoint(point)))
    .filter((_, i) => i % 10 === 0);
  const entries = (locale) => localeEntries(locale, names);
  const files = tableFiles('collations', localesIn('coll/'), entries, (locale) => parentOf(locale, 'coll/'));
  files['order/root'] = encodeLists([
    ...mappingLists(root.mappings, rankOf),
    landmarks,
    zeros,
    ...normalizationLists(),
  ]);
  for (const { name, data, mappings } of tailorings) {
    files[`order/${name}`] = encodeLists([
      ...mappingLists(mappings, rankOf),
      scriptRuns(data.scriptPlaces(root.data), primaries),
    ]);
  }
  return files;
}
