// Records: a kind byte, a 32-bit length and that many bytes. They are the content of most streams,
// of the packs in the store, and of what a script's process tells the agent.

import { readSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';

export const kinds = { message: 0x4d, data: 0x44, stderr: 0x45, value: 0x56, cellEnd: 0x43 } as const;
const headerSize = 5;

export interface DataRecord {
  kind: number;
  body: Buffer;
}

export function headerOf(kind: number, length: number): Buffer {
  const header = Buffer.allocUnsafe(headerSize);
  header[0] = kind;
  header.writeUInt32BE(length, 1);
  return header;
}

export function encode(kind: number, body: Buffer | string): Buffer {
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  return Buffer.concat([headerOf(kind, bytes.length), bytes]);
}

export function encodeMessage(message: object): Buffer {
  return encode(kinds.message, JSON.stringify(message));
}

export function decodeMessage<Message>(record: DataRecord | undefined): Message {
  if (record?.kind !== kinds.message) throw new Error('the stream ended before its next message');
  return JSON.parse(record.body.toString()) as Message;
}

function firstOf(stream: Readable | Writable, ...events: string[]): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      for (const event of events) stream.off(event, settle);
      resolve();
    };
    for (const event of events) stream.on(event, settle);
  });
}

async function readBytes(from: Readable, length: number): Promise<Buffer | undefined> {
  const parts: Buffer[] = [];
  for (let missing = length; missing > 0; ) {
    const part = from.read(Math.min(missing, from.readableLength || 1)) as Buffer | null;
    if (part !== null) {
      parts.push(part);
      missing -= part.length;
    } else if (from.readableEnded || from.destroyed) {
      return undefined;
    } else {
      await firstOf(from, 'readable', 'end', 'close');
    }
  }
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

/** Reads no further than the record, so that the rest of the stream can be piped. */
export async function readRecord(from: Readable): Promise<DataRecord | undefined> {
  const header = await readBytes(from, headerSize);
  const body = header && (await readBytes(from, header.readUInt32BE(1)));
  return body && { kind: header.readUInt8(0), body };
}

export async function readMessage<Message>(from: Readable): Promise<Message> {
  return decodeMessage<Message>(await readRecord(from));
}

function readBytesSync(fd: number, length: number): Buffer | undefined {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length; ) {
    const count = readSync(fd, bytes, filled, length - filled, null);
    if (count === 0) return undefined;
    filled += count;
  }
  return bytes;
}

export function readRecordSync(fd: number): DataRecord | undefined {
  const header = readBytesSync(fd, headerSize);
  const body = header && readBytesSync(fd, header.readUInt32BE(1));
  return body && { kind: header.readUInt8(0), body };
}

/** Writes, and waits while the reader is behind. */
export async function write(to: Writable, bytes: Buffer): Promise<void> {
  if (to.destroyed) throw new Error('the stream was closed');
  if (!to.write(bytes)) await firstOf(to, 'drain', 'close');
}
