// The table "collations", and a file for each order, in the format that the Go package collation reads and describes.

import { CollationData, type Mapping } from './collation-data.ts';
import { bundle, item, localesIn, parentOf } from './icu.ts';
import { codePoints, counted, encodeLists, gaps, pointsOf } from './lists.ts';
import { required } from './required.ts';
import { columns, type Entries, type Files, tableFiles } from './table.ts';

interface Order {
  name: string;
  data: CollationData;
  mappings: Mapping[];
}

/** A locale's bundle in "coll/". Beside the orders by type, "default" names one of them. */
interface CollationBundle {
  collations?: { default?: string } & Record<string, { '%%CollationBin'?: Buffer }>;
}

type RankOf = (primary: number) => number;

const collationsOf = (locale: string) => bundle<CollationBundle>(`coll/${locale}`)?.collations;

/** The first primary weights of unassigned code points, and of numbers in numeric order. */
const unassigned = 0xfe000001;
const numeric = (root: CollationData) => (root.options & 0xff000000) >>> 0;

/** Sorted by weight and split into lists of like values, the mappings compress to a fraction of their size. */
function mappingLists(mappings: Mapping[], rankOf: RankOf) {
  const sorted = mappings.toSorted((a, b) => (a.elements[0]?.[0] ?? 0) - (b.elements[0]?.[0] ?? 0));
  const elements = sorted.flatMap((mapping) => mapping.elements);
  return [
    gaps(sorted.map(({ point }) => point)),
    sorted.flatMap(({ before, after, elements }) => [elements.length, ...counted(before), ...counted(after)]),
    gaps(elements.map(([primary]) => rankOf(primary))),
    elements.map(([, secondary]) => secondary),
    elements.map(([, , tertiary]) => tertiary),
  ];
}

/** Returns the first rank of each run of primary weights that move together, and the place of that run. */
function scriptRuns(placeOf: (primary: number) => number, primaries: number[]) {
  const places = primaries.map(placeOf);
  return places.flatMap((place, rank) => (place === places[rank - 1] ? [] : [rank, place]));
}

/** Returns what Unicode normalization needs, in Node's version: decompositions, and the ranks of combining classes. */
function normalizationLists() {
  const characters = codePoints.map((point) => String.fromCodePoint(point));
  const decomposes = (text: string) => text.normalize('NFD') !== text;
  const composed = characters.filter((character) => decomposes(character) && !/[가-힣]/.test(character));
  const marks = characters.filter((c) => !decomposes(c) && (decomposes(`\u0345${c}`) || decomposes(`${c}\u0334`)));
  marks.sort((a, b) => Number(decomposes(a + b)) - Number(decomposes(b + a)));
  let rank = 1;
  return [
    composed.flatMap((character) => [...pointsOf(character), ...counted(character.normalize('NFD'))]),
    marks.flatMap((mark, i) => [...pointsOf(mark), i > 0 && decomposes(mark + marks[i - 1]) ? ++rank : rank]),
  ];
}

/** Returns each distinct order that ICU has, with the mappings in which it differs from the root order. */
function readOrders() {
  const data = new CollationData(item('coll/ucadata.icu'));
  const inRoot = codePoints.map((point) => data.mappingsOf(point));
  const orders = new Map<string, Order>([['root', { name: 'root', data, mappings: inRoot.flat() }]]);
  const names = new Map<string, Order | undefined>();
  for (const locale of localesIn('coll/')) {
    for (const [type, order] of Object.entries(collationsOf(locale) ?? {})) {
      const binary = typeof order === 'string' ? undefined : order['%%CollationBin'];
      if (!binary) continue;
      const key = binary.toString('base64');
      if (!orders.has(key)) {
        const data = new CollationData(binary);
        const mappings: Mapping[] = [];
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

const bcp47Types: Record<string, string> = { dictionary: 'dict', phonebook: 'phonebk', traditional: 'trad' };

function* localeEntries(locale: string, names: Map<string, Order | undefined>): Entries {
  const collations = collationsOf(locale);
  const usual = collations?.default;
  yield ['default', usual && (bcp47Types[usual] ?? usual)];
  for (const type of Object.keys(collations ?? {})) {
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
  const ranks = new Map(primaries.map((primary, rank) => [primary, rank]));
  const rankOf: RankOf = (primary) => required(ranks.get(primary), 'the rank of a weight');

  // ICU maps U+FDD1 with a sample of each group of characters to the first weight of the group.
  const sample = root.data.mappingsOf(0xfdd1).find(({ after }) => after === '☺');
  const firstSymbol = required(sample, 'the first symbol').elements[0][0];
  const landmarks = [firstSymbol, numeric(root.data), unassigned].map(rankOf);
  const zeros = codePoints
    .filter((point) => /\p{Nd}/u.test(String.fromCodePoint(point)))
    .filter((_, i) => i % 10 === 0);
  const entries = (locale: string) => localeEntries(locale, names);
  const files: Files = tableFiles('collations', localesIn('coll/'), entries, (locale) => parentOf(locale, 'coll/'));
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
