// The numbers and the runs of bytes that V8's format is made of.

const initialSize = 256;

export class ByteWriter {
  length = 0;
  #bytes = new Uint8Array(initialSize);
  #view = new DataView(this.#bytes.buffer);

  byte(value: number): void {
    if (this.length === this.#bytes.length) this.#makeRoom(1);
    this.#bytes[this.length++] = value;
  }

  /** Takes an integer from 0 to 2^53. */
  varint(value: number): void {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.byte((rest % 0x80) | 0x80);
    this.byte(rest);
  }

  bigVarint(value: bigint): void {
    let rest = value;
    for (; rest >= 0x80n; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    this.byte(Number(rest));
  }

  double(value: number): void {
    this.#makeRoom(8);
    this.#view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  raw(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Returns what has been written, and starts again. */
  release(): Uint8Array {
    const written = this.#bytes.slice(0, this.length);
    this.length = 0;
    return written;
  }

  #makeRoom(size: number): void {
    if (this.length + size <= this.#bytes.length) return;
    this.#bytes = new Uint8Array(this.#bytes.buffer.transfer(Math.max(this.length + size, 2 * this.length)));
    this.#view = new DataView(this.#bytes.buffer);
  }
}

/** What a ByteReader throws at the end of its input, and its callers when they find anything else wrong. */
export const malformed: unique symbol = Symbol('malformed');

export class ByteReader {
  position = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get remaining(): number {
    return this.#bytes.length - this.position;
  }

  peek(): number | undefined {
    return this.#bytes[this.position];
  }

  byte(): number {
    return this.#bytes[this.skip(1)];
  }

  /** Reads an integer of 32 bits, and drops any further bits. */
  varint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.byte();
      if (shift < 32) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
  }

  bigVarint(): bigint {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.byte();
      if (shift < 64n) value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return BigInt.asUintN(64, value);
    }
  }

  double(): number {
    return this.#view.getFloat64(this.skip(8), true);
  }

  /** The result shares the input's memory. */
  raw(size: number): Uint8Array {
    return new Uint8Array(this.#bytes.buffer, this.#bytes.byteOffset + this.skip(size), size);
  }

  /** Passes over some bytes, and returns the position of the first. */
  skip(size: number): number {
    const start = this.position;
    if (!(size >= 0 && start + size <= this.#bytes.length)) throw malformed;
    this.position += size;
    return start;
  }
}
