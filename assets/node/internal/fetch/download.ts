// A response's body on its way from the host: read ahead, then decoded.

import type { Transform } from '../../stream.ts';
import { classes, constants } from '../../zlib.ts';
import type { Exchange } from '../http/exchange.ts';
import { ignore } from '../web/streams/common.ts';
import type { Pieces } from './body.ts';

/** Scripts often leave a body unread. One of up to this size still gives its connection back. */
const readAhead = 64 * 1024;
const maxCodings = 5;

export class Download implements Pieces {
  #exchange: Exchange;
  #queue: Uint8Array[] = [];
  #queued = 0;
  #arrival: Promise<void> | undefined;
  #failure: { error: unknown } | undefined;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
    exchange.setRef(false);
    this.#fill();
  }

  #fill(): void {
    if (this.#arrival || this.#failure || this.#exchange.trailers || this.#queued >= readAhead) return;
    this.#arrival = this.#exchange.read().then(
      (piece) => {
        if (piece.length > 0) this.#queue.push(piece);
        this.#queued += piece.length;
        this.#arrival = undefined;
        this.#fill();
      },
      (error: unknown) => {
        this.#failure = { error };
        this.#arrival = undefined;
      },
    );
  }

  async read(): Promise<Uint8Array | null> {
    while (this.#queue.length === 0 && this.#arrival) {
      this.#exchange.setRef(true);
      await this.#arrival;
      this.#exchange.setRef(false);
    }
    const piece = this.#queue.shift();
    if (!piece && this.#failure) throw this.#failure.error;
    this.#queued -= piece?.length ?? 0;
    this.#fill();
    return piece ?? null;
  }

  cancel(): void {
    this.#exchange.close();
  }
}

const chunkSize = 64 * 1024;
// Like browsers, these accept a stream that is cut short.
const zlibOptions = () => ({ chunkSize, finishFlush: constants.Z_SYNC_FLUSH });
const gunzip = () => new classes.Gunzip(zlibOptions());

const decoders: Record<string, (first: Uint8Array) => Transform> = {
  gzip: gunzip,
  'x-gzip': gunzip,
  // Some servers leave out the zlib wrapper.
  deflate: (first) => new classes[(first[0] & 0x0f) === 8 ? 'Inflate' : 'InflateRaw'](zlibOptions()),
  br: () => new classes.BrotliDecompress({ chunkSize, finishFlush: constants.BROTLI_OPERATION_FLUSH }),
  zstd: () => new classes.ZstdDecompress({ chunkSize, finishFlush: constants.ZSTD_e_flush }),
};

async function feed(decoder: Transform, first: Uint8Array, source: Pieces): Promise<void> {
  for (let piece: Uint8Array | null = first; piece && !decoder.destroyed; piece = await source.read()) {
    await new Promise((resolve) => decoder.write(piece, resolve));
  }
  decoder.end();
}

function decodeOne(source: Pieces, coding: string): Pieces {
  let decoder: Transform | undefined;
  let output: AsyncIterator<unknown> | undefined;
  return {
    async read() {
      if (!output) {
        const first = await source.read();
        if (!first) return null;
        decoder = decoders[coding](first).on('error', ignore);
        output = decoder[Symbol.asyncIterator]();
        feed(decoder, first, source).catch((error: unknown) => decoder?.destroy(error));
      }
      const { done, value } = await output.next();
      return done ? null : new Uint8Array(value as Uint8Array);
    },
    cancel(reason) {
      decoder?.destroy();
      source.cancel(reason);
    },
  };
}

/** Undoes a Content-Encoding. With a coding that is not known, the body stays as it came. */
export function decode(source: Pieces, encoding: string | null): Pieces {
  const codings = encoding ? encoding.split(',').map((coding) => coding.trim().toLowerCase()) : [];
  if (codings.length > maxCodings) {
    throw new Error(`too many content-encodings in response: ${codings.length}, maximum allowed is ${maxCodings}`);
  }
  return codings.every((coding) => Object.hasOwn(decoders, coding)) ? codings.reduceRight(decodeOne, source) : source;
}
