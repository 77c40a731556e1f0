// Lists the contents of two kinds of trie in ICU's data files.

/** Reads the 16-bit units of a UCharsTrie. */
class Cursor {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  next = () => this.bytes.readUInt16LE(2 * this.at++);
  ahead = (count: number) => new Cursor(this.bytes, this.at + count);

  /** Reads a number. Each of `limits` that its first unit reaches adds a unit, and the last leaves the first unused. */
  number(lead: number, limits: number[]) {
    const size = limits.filter((limit) => lead >= limit).length;
    let value = size === limits.length ? 0 : lead - (limits[size - 1] ?? 0);
    for (let i = 0; i < size; i++) value = value * 0x10000 + this.next();
    return value;
  }

  /** Reads a value or a distance. The top bit of its first unit tells which. */
  edge = (lead: number) => this.number(lead & 0x7fff, [0x4000, 0x7fff]);
}

type TrieEntries = Generator<[units: number[], value: number]>;

function* branchEntries(cursor: Cursor, count: number, units: number[]): TrieEntries {
  if (count > 5) {
    cursor.next();
    const jump = cursor.number(cursor.next(), [0xfc00, 0xffff]);
    yield* branchEntries(cursor.ahead(jump), count >> 1, units);
    return yield* branchEntries(cursor, count - (count >> 1), units);
  }
  for (let i = 1; i < count; i++) {
    const [longer, lead] = [[...units, cursor.next()], cursor.next()];
    const number = cursor.edge(lead);
    if (lead >= 0x8000) yield [longer, number];
    else yield* nodeEntries(cursor.ahead(number), longer);
  }
  yield* nodeEntries(cursor, [...units, cursor.next()]);
}

function* nodeEntries(cursor: Cursor, units: number[]): TrieEntries {
  const firstRun = 0x30;
  const lead = cursor.next();
  if (lead >= 0x8000) return yield [units, cursor.edge(lead)];
  if (lead >= 0x40) yield [units, cursor.number((lead >> 6) - 1, [0x100, 0x1fe])];
  const kind = lead & 0x3f;
  if (kind < firstRun) return yield* branchEntries(cursor, (kind || cursor.next()) + 1, units);
  yield* nodeEntries(cursor, [...units, ...Array.from({ length: kind - firstRun + 1 }, cursor.next)]);
}

/** Yields each string of a UCharsTrie with its value. */
export function* textEntries(bytes: Buffer): Generator<[string, number]> {
  for (const [units, value] of nodeEntries(new Cursor(bytes, 0), [])) yield [String.fromCharCode(...units), value];
}

/** Returns the function that looks a code point up in a UCPTrie of the fast type. */
export function codePointTrie(bytes: Buffer) {
  const [options, indexLength, dataLength, , , highStart] = [4, 6, 8, 10, 12, 14].map((at) => bytes.readUInt16LE(at));
  const width = (options & 7) === 2 ? 1 : 2;
  const index = (i: number) => bytes.readUInt16LE(16 + 2 * i);
  const value = (i: number) => bytes.readUIntLE(16 + 2 * indexLength + width * i, width);
  return (point: number) => {
    if (point < 0x10000) return value(index(point >> 6) + (point & 63));
    if (point >= highStart << 9) return value(dataLength - 2);
    const block = index(index(1020 + (point >> 14)) + ((point >> 9) & 31));
    return value(index(block + ((point >> 4) & 31)) + (point & 15));
  };
}
