import { hostSync } from '../host.ts';
import { natives } from '../natives.ts';
import { unsupported } from '../unsupported.ts';
import { isDeflate, type Settings } from './options.ts';

const open = hostSync<[settings: string, dictionary: Uint8Array | undefined], number>('zlib.open');
const step = hostSync<[id: number, input: Uint8Array, output: Uint8Array, mode: number], [number, number]>('zlib.step');
const tune = hostSync<[id: number, level: number, huffmanOnly: boolean], void>('zlib.tune');
const close = hostSync<[id: number], void>('zlib.close');
const abandoned = new FinalizationRegistry(close);

const [none, sync, full, finish, cut] = ['none', 'sync', 'full', 'finish', 'cut'].map((name) =>
  natives.constants.flushModes.indexOf(name),
);
/** The host's mode for each of a family's flush constants. */
const deflateModes = [none, sync, sync, full, finish, sync];
const otherModes = [none, sync, finish, sync];

/** Rebuilds an error about the data, so that its properties are in Node's order. */
function asZlibError(error: unknown): unknown {
  const { message, errno, code } = error as Error & { errno?: number; code?: string };
  return errno === undefined ? error : Object.assign(new Error(message), { errno, code });
}

/** One compressor or decompressor on the host. Packages know it as a stream's `_handle`. */
export class Codec {
  /** After writeSync: the room and the input that are left. */
  leftOver = new Uint32Array(2);
  #settings: Settings;
  #id: number | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Returns how much input was used and how much output made. `last` says that no more input will come. */
  run(input: Uint8Array, output: Uint8Array, flush: number, last: boolean): [consumed: number, produced: number] {
    const settings = this.#settings;
    if (this.#id === undefined) {
      this.#id = open(JSON.stringify({ ...settings, dictionary: undefined }), settings.dictionary);
      abandoned.register(this, this.#id, this);
    }
    const mode = (isDeflate(settings) ? deflateModes : otherModes)[flush] ?? none;
    try {
      return step(this.#id, input, output, last && !settings.compress && mode !== finish ? cut : mode);
    } catch (error) {
      // Node gives part of a Zstandard block that is cut short, which the host's library cannot.
      const isCut = (error as { code?: string }).code === 'Z_BUF_ERROR';
      if (isCut && settings.format === 'zstd') unsupported('decompressing Zstandard data that is cut short');
      throw asZlibError(error);
    }
  }

  writeSync(
    flush: number,
    input: Uint8Array,
    at: number,
    size: number,
    output: Uint8Array,
    to: number,
    room: number,
  ): void {
    const [consumed, produced] = this.run(input.subarray(at, at + size), output.subarray(to, to + room), flush, false);
    this.leftOver.set([room - produced, size - consumed]);
  }

  params(level: number, huffmanOnly: boolean): void {
    Object.assign(this.#settings, { level, huffmanOnly });
    if (this.#id !== undefined && this.#settings.compress) tune(this.#id, level, huffmanOnly);
  }

  /** Frees the host's side. The next use starts afresh. */
  reset(): void {
    if (this.#id === undefined) return;
    abandoned.unregister(this);
    close(this.#id);
    this.#id = undefined;
  }

  close(): void {
    this.reset();
  }
}
