// The rules and the dictionary of Intl.Segmenter, in the formats that the Go package segment reads and describes.

import { afterHeader, item } from './icu.ts';
import { codePoints, encodeLists, gaps, pointsOf } from './lists.ts';
import { required } from './required.ts';
import { codePointTrie, textEntries } from './tries.ts';

/** Decodes the state machine that ICU compiles from its boundary rules (format "Brk ", version 6). */
function ruleFile(name: string) {
  const bytes = afterHeader(item(`brkitr/${name}.brk`));
  const section = (at: number) => bytes.subarray(bytes.readUInt32LE(at));
  const [table, categoryOf, statuses] = [section(16), codePointTrie(section(32)), section(48)];
  const [states, rowSize, firstDictionaryCategory, , flags] = [0, 4, 8, 12, 16].map((at) => table.readUInt32LE(at));
  const width = flags & 4 ? 1 : 2;
  const cells = Array.from({ length: (states * rowSize) / width }, (_, i) => table.readUIntLE(20 + width * i, width));
  // The third cell of a row points to a list of statuses, of which Intl needs only whether the last is a word's.
  const status = (i: number) => statuses.readInt32LE(4 * i);
  for (let i = 2; i < cells.length; i += rowSize / width) cells[i] = Number(status(cells[i] + status(cells[i])) >= 100);
  const starts = codePoints.filter((point) => point === 0 || categoryOf(point) !== categoryOf(point - 1));
  const header = [rowSize / width, firstDictionaryCategory, flags & 2];
  return encodeLists([header, cells, gaps(starts), starts.map(categoryOf)]);
}

/** Returns the characters of some words. Those that most often continue a word come first, which keeps steps small. */
function alphabetOf(words: string[]) {
  const counts = new Map<number, number>();
  for (const word of words) {
    for (const [place, point] of pointsOf(word).entries()) {
      counts.set(point, (counts.get(point) ?? 0) + Number(place > 0));
    }
  }
  if (counts.size >= 0xffff) throw new Error('the letters of the dictionary do not fit in 16 bits');
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([point]) => point);
}

function dictionaryFile(entries: [word: string, cost: number][]) {
  const alphabet = alphabetOf(entries.map(([word]) => word));
  const letters = new Map(alphabet.map((point, letter) => [point, letter]));
  const words = entries.map(([text, cost]) => {
    const word = pointsOf(text).map((point) => required(letters.get(point), 'a letter'));
    return [word, cost, String.fromCharCode(...word)] as const;
  });
  words.sort((a, b) => (a[2] < b[2] ? -1 : 1));
  const [shapes, steps, endings]: number[][] = [[], [], []];
  words.forEach(([word], i) => {
    const previous = words[i - 1]?.[0] ?? [];
    const shared = word.findIndex((letter, place) => letter !== previous[place]);
    shapes.push(shared, word.length - shared - 1);
    steps.push(word[shared] - (previous[shared] ?? 0));
    endings.push(...word.slice(shared + 1));
  });
  return encodeLists([alphabet, shapes, steps, endings, words.map(([, cost]) => cost)]);
}

function trieOf(name: string) {
  const bytes = afterHeader(item(`brkitr/${name}.dict`));
  return bytes.subarray(bytes.readUInt32LE(0));
}

export function segmentFiles() {
  // Text with two katakana in a row is unsupported, so no such word is ever looked up.
  const words = [...textEntries(trieOf('cjdict'))].filter(([word]) => !/[ァ-ヺー-ヾ]{2}/.test(word));
  return {
    'boundaries/grapheme': ruleFile('char'),
    'boundaries/word': ruleFile('word'),
    'boundaries/sentence': ruleFile('sent'),
    'boundaries/sentence-el': ruleFile('sent_el'),
    'dictionary/cjk': dictionaryFile(words),
  };
}
