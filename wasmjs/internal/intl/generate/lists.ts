// Writes lists of integers, as the Go type tables.Lists reads them.

export const codePoints = Array.from({ length: 0x110000 }, (_, point) => point);

export const pointsOf = (text: string) => [...text].map((character) => character.codePointAt(0) as number);

/** Returns the code points of a text after their number. */
export const counted = (text: string) => [pointsOf(text).length, ...pointsOf(text)];

/** Returns the difference of each number from the one before, which compresses better. */
export const gaps = (numbers: number[]) => numbers.map((number, i) => number - (numbers[i - 1] ?? 0));

/** Writes each list after its length, in the varints of Go's encoding/binary. */
export function encodeLists(lists: number[][]) {
  const bytes: number[] = [];
  for (const number of lists.flatMap((list) => [list.length, ...list])) {
    let rest = number < 0 ? -2 * number - 1 : 2 * number;
    for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
    bytes.push(rest);
  }
  return Buffer.from(bytes);
}
