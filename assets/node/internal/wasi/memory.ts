import { Buffer } from '../../buffer.ts';
import type { Memory } from '../webassembly/memory.ts';
import { fail } from './errno.ts';

/** The module's memory, as system calls see it. Every range is checked. */
export class ModuleMemory {
  readonly #memory: Memory;

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  #bufferWith(address: number, length: number): ArrayBufferLike {
    const { buffer } = this.#memory;
    return address + length > buffer.byteLength ? fail('EOVERFLOW') : buffer;
  }

  bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#bufferWith(address, length), address, length);
  }

  fields(address: number, length: number): DataView {
    return new DataView(this.#bufferWith(address, length), address, length);
  }

  text(address: number, length: number): string {
    return Buffer.from(this.bytes(address, length)).toString();
  }

  setSize(address: number, size: number): void {
    this.fields(address, 4).setUint32(0, size, true);
  }

  set64(address: number, value: bigint | number): void {
    this.fields(address, 8).setBigUint64(0, BigInt(value), true);
  }

  /** Returns the ranges that a list of iovec structures names. */
  vectors(address: number, count: number): Uint8Array[] {
    const list = this.fields(address, 8 * count);
    const ranges = [];
    for (let at = 0; at < list.byteLength; at += 8) {
      ranges.push(this.bytes(list.getUint32(at, true), list.getUint32(at + 4, true)));
    }
    return ranges;
  }
}
