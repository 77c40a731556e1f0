// The client of the host's file server. It has one stream, and so makes one request at a time.

import type { Duplex } from 'node:stream';
import { decodeMessage, encode, encodeMessage, kinds, readMessage, readRecord, write } from '../records.ts';
import type { Change, Entry, FileReply, FileRequest } from './protocol.ts';

/** A change with its content, which is read only when it is sent. */
export interface Step {
  change: Change;
  content?: Iterable<Buffer>;
  /** Is told the version that the change left, once the whole save has succeeded. */
  saved?(version: string): void;
}

export class Host {
  readonly #stream: Duplex;
  /** Between calls the host must not use a call's view, which may end at any moment. */
  isInCall = false;

  constructor(stream: Duplex) {
    this.#stream = stream;
  }

  async ask(request: FileRequest): Promise<FileReply> {
    this.#send(request);
    return this.#reply();
  }

  /** Describes paths. An entry is null where the guest may see nothing. */
  async stat(paths: string[]): Promise<(Entry | null)[]> {
    return (await this.ask({ op: 'stat', paths })).entries ?? [];
  }

  /** Lists folders. Each gives one or more replies, of which the last has no `more`. */
  async list(paths: string[], take: (index: number, reply: FileReply) => void): Promise<void> {
    this.#send({ op: 'list', paths });
    for (let index = 0; index < paths.length; ) {
      const reply = await this.#reply();
      take(index, reply);
      if (!reply.more) index++;
    }
  }

  /** Asks for files. The caller then takes them in order, each with `nextFile` and `nextContent`. */
  read(paths: string[]): void {
    this.#send({ op: 'read', paths });
  }

  nextFile(): Promise<FileReply> {
    return this.#reply();
  }

  /** Passes on a file's content. The reply says whether that was all of it. */
  async nextContent(take: (chunk: Buffer) => void): Promise<FileReply> {
    let record = await readRecord(this.#stream);
    for (; record?.kind === kinds.data; record = await readRecord(this.#stream)) take(record.body);
    return decodeMessage<FileReply>(record);
  }

  async save(steps: Step[], growth: { bytes: number; files: number }): Promise<FileReply> {
    const admitted = await this.ask({ op: 'save', ...growth });
    if (admitted.failure) return admitted;
    try {
      for (const { change, content = [] } of steps) {
        await write(this.#stream, encodeMessage(change));
        for (const chunk of content) await write(this.#stream, encode(kinds.data, chunk));
      }
    } catch (error) {
      this.#stream.destroy(); // The host then takes back the half that it has got.
      throw error;
    }
    this.#stream.write(encodeMessage({}));
    return this.#reply();
  }

  #send(request: FileRequest): void {
    this.#stream.write(encodeMessage({ ...request, inCall: this.isInCall }));
  }

  #reply(): Promise<FileReply> {
    return readMessage<FileReply>(this.#stream);
  }
}
