// The frames of the WebSocket protocol (RFC 6455), on the client's side.

import { Buffer } from '../buffer/buffer.ts';
import { randomBuffer } from '../crypto/random.ts';
import { hostSync } from '../host.ts';

export const opcodes = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 };

type Header = [size: number, isFinal: boolean, opcode: number, length: number];

const scanHeader = hostSync<[bytes: Uint8Array], Header | undefined>('framing.frame');
const mask = hostSync<[keyAndPayload: Uint8Array], void>('framing.mask');

const longestHeader = 10;

export function encodeFrame(opcode: number, payload: Uint8Array): Buffer {
  const { length } = payload;
  const keyAt = length < 126 ? 2 : length < 0x10000 ? 4 : longestHeader;
  const frame = Buffer.alloc(keyAt + 4 + length);
  frame[0] = 0x80 | opcode;
  frame[1] = 0x80 | (keyAt === 2 ? length : keyAt === 4 ? 126 : 127);
  if (keyAt === 4) frame.writeUInt16BE(length, 2);
  else if (keyAt === longestHeader) frame.writeUInt32BE(length, 6);
  frame.set(randomBuffer(4), keyAt);
  frame.set(payload, keyAt + 4);
  mask(frame.subarray(keyAt));
  return frame;
}

/** Joins bytes into frames, and fragments into messages. */
export class MessageReader {
  #chunks: Buffer[] = [];
  #size = 0;
  /** The header of a frame whose payload has not all come. */
  #header: Header | undefined;
  #fragments: Buffer[] = [];
  #fragmentedOpcode: number | undefined;

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
  }

  #joined(): Buffer {
    if (this.#chunks.length !== 1) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0];
  }

  /** Returns the next message or control frame, if it has come. It throws if the server breaks the protocol. */
  next(): [opcode: number, payload: Buffer] | undefined {
    for (;;) {
      this.#header ??= scanHeader(this.#joined().subarray(0, longestHeader));
      if (this.#header === undefined) return undefined;
      const [size, isFinal, opcode, length] = this.#header;
      if (this.#size < size + length) return undefined;
      const bytes = this.#joined();
      const payload = bytes.subarray(size, size + length);
      this.#size -= size + length;
      this.#chunks = this.#size > 0 ? [bytes.subarray(size + length)] : [];
      this.#header = undefined;
      if (opcode >= opcodes.close) return [opcode, payload];
      if ((opcode === opcodes.continuation) !== (this.#fragmentedOpcode !== undefined)) {
        throw new Error('the fragments of a message are out of order');
      }
      const kind = this.#fragmentedOpcode ?? opcode;
      this.#fragments.push(payload);
      this.#fragmentedOpcode = isFinal ? undefined : kind;
      if (isFinal) return [kind, Buffer.concat(this.#fragments.splice(0))];
    }
  }
}
