// Writes lists of integers, as the Go type tables.Lists reads them.

export const codePoints = Array.from({ length: 0x110000 }, (_, point) => point);

export const pointsOf = (text) => [...text].map((character) => character.codePointAt(0));

/** Returns the code points of a text after their number. */
export const counted = (text) => [pointsOf(text).length, ...pointsOf(text)];

/** Returns the difference of each number from the one before, which compresses better. */
export const gaps = (numbers) => numbers.map((number, i) => number - (numbers[i - 1] ?? 0));

/** Writes each list after its length, in the varints of Go's encoding/binary. */
export function encodeLists(lists) {
  const bytes = [];
  for (const number of lists.flatMap((list) => [list.length, ...list])) {
    let rest = number < 0 ? -2 * number - 1 : 2 * number;
    for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
    bytes.push(rest);
  }
  return Buffer.from(bytes);
}
