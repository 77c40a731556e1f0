// The TextEncoderStream and TextDecoderStream classes.

import { TextDecoder, TextEncoder } from '../encoding.ts';
import { defineInterface } from '../interface.ts';
import type { ReadableStream } from './readable.ts';
import { TransformStream } from './transform.ts';
import type { WritableStream } from './writable.ts';

export class TextEncoderStream {
  #pair: TransformStream;

  constructor() {
    const encoder = new TextEncoder();
    // The first half of a surrogate pair waits for the next chunk.
    let held = '';
    this.#pair = new TransformStream({
      transform(chunk: unknown, controller) {
        const text = `${held}${chunk}`;
        const last = text.charCodeAt(text.length - 1);
        const end = last >= 0xd800 && last <= 0xdbff ? text.length - 1 : text.length;
        held = text.slice(end);
        if (end > 0) controller.enqueue(encoder.encode(text.slice(0, end)));
      },
      flush(controller) {
        if (held) controller.enqueue(encoder.encode(held));
      },
    });
  }

  get encoding(): string {
    return 'utf-8';
  }

  get readable(): ReadableStream {
    return this.#pair.readable;
  }

  get writable(): WritableStream {
    return this.#pair.writable;
  }
}

export class TextDecoderStream {
  #decoder: TextDecoder;
  #pair: TransformStream;

  constructor(encoding = 'utf-8', options: { fatal?: boolean; ignoreBOM?: boolean } = {}) {
    const decoder = new TextDecoder(encoding, options);
    this.#decoder = decoder;
    this.#pair = new TransformStream({
      transform(chunk: Uint8Array, controller) {
        const text = decoder.decode(chunk, { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      },
    });
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }

  get readable(): ReadableStream {
    return this.#pair.readable;
  }

  get writable(): WritableStream {
    return this.#pair.writable;
  }
}

defineInterface(TextEncoderStream, ({ encoding, readable, writable }) => ({ encoding, readable, writable }));
defineInterface(TextDecoderStream, ({ encoding, fatal, ignoreBOM, readable, writable }) => ({
  encoding,
  fatal,
  ignoreBOM,
  readable,
  writable,
}));
