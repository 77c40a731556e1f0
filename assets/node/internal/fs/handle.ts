import { EventEmitter } from '../../events.ts';
import { createInterface, type Interface } from '../../readline.ts';
import { ReadableStream } from '../../stream/web.ts';
import { checkSignal, toData, toOptions } from './arguments.ts';
import * as descriptors from './descriptors.ts';
import { promised, type Work } from './forms.ts';
import * as paths from './paths.ts';
import type { Stats } from './stats.ts';
import { ReadStream, WriteStream } from './streams.ts';

const isSequence = (data: unknown): data is AsyncIterable<unknown> =>
  typeof data === 'object' &&
  data !== null &&
  !ArrayBuffer.isView(data) &&
  (Symbol.iterator in data || Symbol.asyncIterator in data);

export class FileHandle extends EventEmitter {
  #fd: number;
  #closing: Promise<void> | undefined;

  constructor(fd: number) {
    super();
    this.#fd = fd;
  }

  get fd(): number {
    return this.#fd;
  }

  async #run<Result>(syscall: string, prepare: (fd: number) => Work<Result>): Promise<Result> {
    if (this.#fd === -1) throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
    return await promised(prepare(this.#fd));
  }

  appendFile(data: unknown, options?: unknown): Promise<void> {
    return this.writeFile(data, options);
  }

  chmod(mode: unknown): Promise<void> {
    return this.#run('fchmod', (fd) => descriptors.fchmod(fd, mode));
  }

  chown(uid: unknown, gid: unknown): Promise<void> {
    return this.#run('fchown', (fd) => descriptors.fchown(fd, uid, gid));
  }

  datasync(): Promise<void> {
    return this.#run('fdatasync', descriptors.fdatasync);
  }

  sync(): Promise<void> {
    return this.#run('fsync', descriptors.fsync);
  }

  async read(...args: unknown[]): Promise<{ bytesRead: number; buffer: unknown }> {
    const [buffer, ...rest] = descriptors.withReadBuffer(args);
    return bare({ bytesRead: await this.#run('read', (fd) => descriptors.read(fd, buffer, ...rest)), buffer });
  }

  async readv(buffers: unknown, position?: unknown): Promise<object> {
    return bare({ bytesRead: await this.#run('readv', (fd) => descriptors.readv(fd, buffers, position)), buffers });
  }

  readFile(options?: unknown): Promise<unknown> {
    return this.#run('readFile', (fd) => paths.readFile(fd, options));
  }

  readLines(options?: object): Interface {
    return createInterface({ input: this.createReadStream(options), crlfDelay: Number.POSITIVE_INFINITY });
  }

  stat(options?: paths.StatOptions): Promise<Stats> {
    return this.#run('fstat', (fd) => descriptors.fstat(fd, options));
  }

  truncate(length?: unknown): Promise<void> {
    return this.#run('ftruncate', (fd) => descriptors.ftruncate(fd, length));
  }

  utimes(atime: unknown, mtime: unknown): Promise<void> {
    return this.#run('futimes', (fd) => descriptors.futimes(fd, atime, mtime));
  }

  async write(buffer: unknown, ...rest: unknown[]): Promise<object> {
    return bare({ bytesWritten: await this.#run('write', (fd) => descriptors.write(fd, buffer, ...rest)), buffer });
  }

  async writev(buffers: unknown, position?: unknown): Promise<object> {
    return bare({
      bytesWritten: await this.#run('writev', (fd) => descriptors.writev(fd, buffers, position)),
      buffers,
    });
  }

  async writeFile(data: unknown, options?: unknown): Promise<void> {
    if (!isSequence(data)) return await this.#run('writeFile', (fd) => paths.writeFile(fd, data, options));
    const { encoding, signal } = toOptions(options);
    for await (const chunk of data) {
      checkSignal(signal);
      await this.write(toData(chunk, encoding));
    }
  }

  readableWebStream(options?: { autoClose?: boolean }): ReadableStream {
    const finish = async (): Promise<void> => (options?.autoClose ? await this.close() : undefined);
    return new ReadableStream({
      pull: async (controller: { enqueue(chunk: Uint8Array): void; close(): void }) => {
        const bytes = new Uint8Array(16384);
        const { bytesRead } = await this.read(bytes);
        if (bytesRead > 0) return controller.enqueue(bytes.subarray(0, bytesRead));
        await finish();
        controller.close();
      },
      cancel: finish,
    });
  }

  createReadStream(options?: object): ReadStream {
    return new ReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options?: object): WriteStream {
    return new WriteStream(undefined, { ...options, fd: this });
  }

  close = (): Promise<void> => {
    if (this.#closing === undefined) {
      this.#closing = this.#run('close', descriptors.close);
      this.#fd = -1;
      this.emit('close');
    }
    return this.#closing;
  };

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

const bare = <Fields extends object>(fields: Fields): Fields => Object.assign(Object.create(null), fields);

export async function open(path: unknown, flags?: unknown, mode?: unknown): Promise<FileHandle> {
  return new FileHandle(await promised(paths.open(path, flags, mode)));
}

/** writeFile and appendFile, which in this form also take a handle, and data that comes in pieces. */
export async function writeWhole(append: boolean, file: unknown, data: unknown, options: unknown): Promise<void> {
  if (file instanceof FileHandle) return await file.writeFile(data, options);
  if (!isSequence(data)) return await promised((append ? paths.appendFile : paths.writeFile)(file, data, options));
  const { flag, mode, signal } = toOptions(options);
  checkSignal(signal);
  const handle = await open(file, flag || (append ? 'a' : 'w'), mode);
  await handle.writeFile(data, options).finally(handle.close);
}
