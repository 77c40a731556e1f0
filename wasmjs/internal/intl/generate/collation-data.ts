// Decodes ICU's binary collation data (format "UCol", version 5) into plain mappings from text to collation elements.

import { afterHeader } from './icu.ts';
import { required } from './required.ts';
import { textEntries } from './tries.ts';

const common = 0x500;
const tags = {
  fallback: 0,
  longPrimary: 1,
  longSecondary: 2,
  latin: 4,
  expansion32: 5,
  expansion: 6,
  prefix: 8,
  contraction: 9,
  digit: 10,
  nul: 11,
  offset: 14,
};

/** The script code that stands for all unlisted scripts, and the last of the groups that are not scripts. */
const [others, digitGroup] = [103, 4];

const tagOf = (code: number) => ((code & 0xff) >= 0xc0 ? code & 0xf : undefined);

/** A collation element. The tertiary weight has the letter's case in its top bits. */
type Element = [primary: number, secondary: number, tertiary: number];

/** The elements of a code point that has certain text before and after it. */
export interface Mapping {
  point: number;
  before: string;
  after: string;
  elements: Element[];
}

const element = (primary: number, lower: number): Element => [primary >>> 0, lower >>> 16, lower & 0xff3f];

/** Returns the three-byte primary weight that comes a number of steps after another. */
function laterPrimary(primary: number, steps: number, isCompressible: boolean) {
  const [least, count] = isCompressible ? [4, 251] : [2, 254];
  const third = steps + ((primary >>> 8) & 0xff) - 2;
  const second = Math.floor(third / 254) + ((primary >>> 16) & 0xff) - least;
  const first = (primary >>> 24) + Math.floor(second / count);
  return (first << 24) | (((second % count) + least) << 16) | (((third % 254) + 2) << 8);
}

export class CollationData {
  readonly options: number;
  readonly reorderCodes: Buffer;
  readonly trie: Buffer;
  readonly scripts: Buffer;
  readonly elements: Buffer;
  readonly codes: Buffer;
  readonly contexts: Buffer;

  constructor(item: Buffer) {
    const bytes = afterHeader(item);
    const index = (i: number) => (i < bytes.readUInt32LE(0) ? bytes.readUInt32LE(4 * i) : 0);
    const section = (i: number) => bytes.subarray(index(i), index(i + 1));
    this.options = index(1);
    [this.reorderCodes, this.trie, this.scripts] = [section(5), section(7), section(16)];
    [this.elements, this.codes, this.contexts] = [section(9), section(11), section(13)];
  }

  /** Looks a code point up in the UTrie2. */
  #codeOf(point: number) {
    const { trie } = this;
    const index = (i: number) => trie.readUInt16LE(16 + 2 * i);
    const value = (i: number) => trie.readUInt32LE(16 + 2 * trie.readUInt16LE(6) + 4 * i);
    if (point >= 0x10000 && point >= trie.readUInt16LE(14) << 11) return value(4 * trie.readUInt16LE(8) - 4);
    let block = point >> 5;
    if (point >= 0x10000) block = index(2080 + (point >> 11)) + (block & 63);
    else if (point >= 0xd800 && point < 0xdc00) block += 2048 - (0xd800 >> 5);
    return value(4 * index(block) + (point & 31));
  }

  #elementsOf(code: number, point: number): Element[] | undefined {
    const [start, length] = [code >>> 13, (code >>> 8) & 31];
    const several = (read: (i: number) => Element) => Array.from({ length }, (_, i) => read(start + i));
    const code32 = (i: number) => this.codes.readUInt32LE(4 * i);
    const [upper, lower] = [4, 0].map((half) => (i: number) => this.elements.readUInt32LE(8 * i + half));
    switch (tagOf(code)) {
      case undefined:
        return [element(code & 0xffff0000, ((code & 0xff00) << 16) | ((code & 0xff) << 8))];
      case tags.longPrimary:
        return [element(code & 0xffffff00, (common << 16) | common)];
      case tags.longSecondary:
        return [element(0, code & 0xffffff00)];
      case tags.latin:
        return [
          element(code & 0xff000000, (common << 16) | ((code & 0xff0000) >> 8)),
          element(0, ((code & 0xff00) << 16) | common),
        ];
      case tags.expansion32:
        return several((i) => required(this.#elementsOf(code32(i), point), 'an expansion')[0]);
      case tags.expansion:
        return several((i) => element(upper(i), lower(i)));
      case tags.digit:
        return this.#elementsOf(code32(start), point);
      case tags.nul:
        return this.#elementsOf(code32(0), point);
      case tags.offset: {
        const steps = (point - (lower(start) >>> 8)) * (lower(start) & 0x7f);
        return [element(laterPrimary(upper(start), steps, (lower(start) & 0x80) !== 0), (common << 16) | common)];
      }
      default:
        return undefined;
    }
  }

  *#mappings(code: number, point: number, before: string, after: string): Generator<Mapping> {
    const tag = tagOf(code);
    if (tag !== tags.prefix && tag !== tags.contraction) {
      const elements = this.#elementsOf(code, point)?.filter((weights) => weights.some(Boolean));
      if (elements) yield { point, before, after, elements };
      return;
    }
    const unit = (i: number) => this.contexts.readUInt16LE(2 * i);
    const start = code >>> 13;
    yield* this.#mappings(((unit(start) << 16) | unit(start + 1)) >>> 0, point, before, after);
    for (const [text, next] of textEntries(this.contexts.subarray(2 * (start + 2)))) {
      if (tag === tags.contraction) yield* this.#mappings(next, point, before, text);
      else yield* this.#mappings(next, point, [...text].reverse().join(''), after);
    }
  }

  /**
   * Returns the mappings of a code point, each with the text that must come before and after it. There are none for a
   * code point that is unassigned, or that a tailoring leaves to the root order.
   */
  mappingsOf(point: number) {
    if (this.trie.length === 0) return [];
    const code = this.#codeOf(point);
    if (tagOf(code) === tags.fallback) return [];
    const isDecomposed = ({ before, after }: Mapping) => {
      const text = before + String.fromCodePoint(point) + after;
      return text === text.normalize('NFD');
    };
    return [...this.#mappings(code, point, '', '')].filter(isDecomposed);
  }

  /**
   * Returns the function that gives the place of a primary weight's script. Spaces, punctuation, symbols and digits
   * come first, then the scripts that the locale lists, and then all others. Only the root data says where each begins.
   */
  scriptPlaces(root: CollationData) {
    const unit = (i: number) => root.scripts.readUInt16LE(2 * i);
    const scriptCount = unit(0);
    const startOf = (group: number) => unit(1 + scriptCount + 16 + group) * 0x10000;
    const codes = Array.from({ length: this.reorderCodes.length / 4 }, (_, i) => this.reorderCodes.readUInt32LE(4 * i));
    const listed = codes.filter((code) => code <= 0xffff).map((code) => unit(1 + code));
    if (codes.some((code) => code === others || (code >= scriptCount && code <= 0xffff))) {
      throw new Error(`the reordering ${codes} names more than scripts`);
    }
    const firstLetter = startOf(unit(1 + scriptCount + digitGroup) + 1);
    return (primary: number) => {
      const place = listed.findIndex((group) => primary >= startOf(group) && primary < startOf(group + 1));
      return primary < firstLetter ? 0 : 1 + (place < 0 ? listed.length : place);
    };
  }
}
