import { hostSync } from '../host.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { defineMethods, defineTag } from './service.ts';
import { canonicalLocales } from './tags.ts';

/** For each segment a 32-bit number: twice the index of its end, plus one if it is a word. */
const findSegments = hostSync<[text: string, granularity: string, locale: string], Uint8Array>('intl.segments');

interface Segment {
  segment: string;
  index: number;
  input: string;
  isWordLike?: boolean;
}

class SegmentedText {
  readonly input: string;
  readonly ends: Uint32Array;
  readonly #words: boolean;

  constructor(input: string, granularity: string, locale: string) {
    const bytes = findSegments(input, granularity, locale);
    this.input = input;
    this.ends = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
    this.#words = granularity === 'word';
  }

  at(place: number): Segment {
    const { input, ends } = this;
    const index = place === 0 ? 0 : ends[place - 1] >>> 1;
    const segment = input.slice(index, ends[place] >>> 1);
    return this.#words ? { segment, index, input, isWordLike: (ends[place] & 1) === 1 } : { segment, index, input };
  }
}

const texts = new WeakMap<object, SegmentedText>();
const cursors = new WeakMap<object, { text: SegmentedText; place: number }>();

function stateOf<T>(states: WeakMap<object, T>, receiver: object): T {
  const state = states.get(receiver);
  if (!state) throw new TypeError('Method of a segmenter called on incompatible receiver');
  return state;
}

const iteratorPrototype: object = Object.create(Iterator.prototype);
defineTag(iteratorPrototype, 'Segmenter String Iterator');
defineMethods(iteratorPrototype, {
  next(this: object): IteratorResult<Segment, undefined> {
    const cursor = stateOf(cursors, this);
    if (cursor.place >= cursor.text.ends.length) return { value: undefined, done: true };
    return { value: cursor.text.at(cursor.place++), done: false };
  },
});

const segmentsPrototype = {};
defineMethods(segmentsPrototype, {
  containing(this: object, position: unknown): Segment | undefined {
    const text = stateOf(texts, this);
    const index = Math.trunc(+(position as number)) || 0;
    if (index < 0 || index >= text.input.length) return undefined;
    let [low, high] = [0, text.ends.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (text.ends[middle] >>> 1 > index) high = middle;
      else low = middle + 1;
    }
    return text.at(low);
  },
  [Symbol.iterator](this: object): object {
    const iterator: object = Object.create(iteratorPrototype);
    cursors.set(iterator, { text: stateOf(texts, this), place: 0 });
    return iterator;
  },
});

export class Segmenter {
  readonly #resolved: { locale: string; granularity: string };

  constructor(locales: unknown, bag: unknown, caller: string) {
    const { base } = new Negotiated(canonicalLocales(locales), 'segments');
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    const granularity = options.choice('granularity', ['grapheme', 'word', 'sentence']) ?? 'grapheme';
    this.#resolved = { locale: base, granularity };
  }

  segment(text: unknown): object {
    const segments: object = Object.create(segmentsPrototype);
    texts.set(segments, new SegmentedText(`${text}`, this.#resolved.granularity, this.#resolved.locale));
    return segments;
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
