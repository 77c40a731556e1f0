import { Buffer } from '../../buffer.ts';
import { type Callback, finished, Readable, Writable } from '../../stream.ts';
import { outOfRange } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import { lateBuiltin } from '../modules/builtins.ts';
import { validateInteger } from '../validators.ts';
import { toDescriptor, toOptions, toPath } from './arguments.ts';

/** What a stream uses of a FileHandle. */
interface FileHandle {
  fd: number;
  once(event: 'close', listener: () => void): unknown;
  close(): Promise<void>;
}

type Done<Result> = (error: unknown, result: Result) => void;

/** The calls that a stream makes. They are looked up on each use, so that patches of fs apply. */
interface Calls {
  open(path: unknown, flags: unknown, mode: unknown, done: Done<number>): void;
  read(fd: number, into: Buffer, offset: number, length: number, position: unknown, done: Done<number>): void;
  write(fd: number, data: Buffer, offset: number, length: number, position: unknown, done: Done<number>): void;
  close(fd: number, done: Callback): void;
}

interface Settings {
  fd: number | FileHandle | null;
  fs: Calls;
  flags: unknown;
  start: number;
  end: number;
  autoClose: boolean;
}

interface FileFields {
  fd: number | null;
  path?: unknown;
  flags?: unknown;
  mode?: unknown;
  start?: number;
  pos?: number;
  /** An old way to take over the opening, which graceful-fs uses. */
  open?(): void;
}

type FileStream = (Readable | Writable) & FileFields;
const sources = new WeakMap<object, { calls: Calls; handle?: FileHandle }>();
const callsOf = (stream: object): Calls => sources.get(stream)?.calls as Calls;

function setUp(self: FileStream, path: unknown, given: unknown, flags: string): Partial<Settings> {
  const options = toOptions<Settings>(given);
  const handle = (typeof options.fd === 'object' && options.fd) || undefined;
  sources.set(self, { calls: options.fs ?? lateBuiltin<Calls>('fs'), handle });
  if (options.fd === undefined || options.fd === null) {
    const name = toPath(path);
    Object.assign(self, { fd: null, path: path instanceof Uint8Array ? path : name });
    Object.assign(self, { flags: options.flags ?? flags, mode: options.mode ?? 0o666 });
  } else self.fd = handle?.fd ?? toDescriptor(options.fd);
  handle?.once('close', () => self.destroy());
  if (options.start !== undefined) validateInteger(options.start, 'start', 0);
  self.start = options.start;
  self.pos = options.start;
  return Object.assign({ highWaterMark: 64 * 1024 }, options, { autoDestroy: options.autoClose ?? true });
}

function openFile(stream: FileStream, callback: Callback): void {
  if (stream.fd !== null) callback();
  else if (stream.open !== undefined) {
    const { emit } = stream;
    const intercept = (name: string, ...args: unknown[]): boolean => {
      if (name === 'open' || name === 'error') {
        Reflect.deleteProperty(stream, 'emit');
        callback(name === 'error' ? args[0] : undefined);
      }
      return name === 'error' || emit.call(stream, name, ...args);
    };
    Object.assign(stream, { emit: intercept }).open?.();
  } else {
    callsOf(stream).open(stream.path, stream.flags, stream.mode, (error, fd) => {
      if (!error) stream.fd = fd;
      callback(error);
      if (error) return;
      stream.emit('open', fd);
      stream.emit('ready');
    });
  }
}

function closeFile(stream: FileStream, error: unknown, callback: Callback): void {
  const { fd } = stream;
  const handle = sources.get(stream)?.handle;
  const done = (failure?: unknown): void => callback(failure || error);
  stream.fd = null;
  if (handle !== undefined) handle.close().then(done, done);
  else if (fd === null) done();
  else callsOf(stream).close(fd, done);
}

// The classes only hold the methods: callable makes the constructors.
const ReadableShape = Readable as unknown as new () => Readable & FileFields;
const WritableShape = Writable as unknown as new () => Writable & FileFields;

class ReadStreamMethods extends ReadableShape {
  declare end: number;
  declare bytesRead: number;

  get pending(): boolean {
    return this.fd === null;
  }

  get autoClose(): boolean {
    return this._readableState.autoDestroy;
  }

  set autoClose(value: boolean) {
    this._readableState.autoDestroy = value;
  }

  override _construct(callback: Callback): void {
    openFile(this, callback);
  }

  override _read(wanted: number): void {
    const size = Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1);
    if (size <= 0) {
      this.push(null);
      return;
    }
    const buffer = Buffer.allocUnsafeSlow(size);
    callsOf(this).read(this.fd as number, buffer, 0, size, this.pos, (error, count) => {
      if (error) this.destroy(error);
      if (this.destroyed) return;
      if (this.pos !== undefined) this.pos += count;
      this.bytesRead += count;
      this.push(count === 0 ? null : count === size ? buffer : Buffer.from(buffer.subarray(0, count)));
    });
  }

  override _destroy(error: unknown, callback: Callback): void {
    closeFile(this, error, callback);
  }

  close(callback?: Callback): void {
    if (typeof callback === 'function') finished(this, callback);
    this.destroy();
  }
}

class WriteStreamMethods extends WritableShape {
  declare bytesWritten: number;

  get pending(): boolean {
    return this.fd === null;
  }

  get autoClose(): boolean {
    return this._writableState.autoDestroy;
  }

  set autoClose(value: boolean) {
    this._writableState.autoDestroy = value;
  }

  override _construct(callback: Callback): void {
    openFile(this, callback);
  }

  override _write(chunk: unknown, encoding: string, callback: Callback): void {
    const data = chunk as Buffer;
    callsOf(this).write(this.fd as number, data, 0, data.length, this.pos, (error, count) => {
      if (error) return callback(error);
      if (this.pos !== undefined) this.pos += count;
      this.bytesWritten += count;
      return count < data.length ? this._write(data.subarray(count), encoding, callback) : callback();
    });
  }

  override _writev(chunks: { chunk: unknown }[], callback: Callback): void {
    WriteStreamMethods.prototype._write.call(
      this,
      Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer)),
      'buffer',
      callback,
    );
  }

  override _destroy(error: unknown, callback: Callback): void {
    closeFile(this, error, callback);
  }

  close(callback?: () => void): void {
    if (callback !== undefined && this.closed) nextTick(callback);
    else if (callback !== undefined) this.on('close', callback);
    if (!this.autoClose) this.on('finish', () => this.destroy());
    this.end();
  }

  destroySoon(): void {
    this.end();
  }
}

export type ReadStream = ReadStreamMethods;
export const ReadStream = callable('ReadStream', ReadStreamMethods, (self, path: unknown, given?: unknown) => {
  const options = setUp(self, path, given, 'r');
  const { start = 0, end = Number.POSITIVE_INFINITY } = options;
  if (end !== Number.POSITIVE_INFINITY) validateInteger(end, 'end', 0);
  if (start > end) throw outOfRange('start', `<= "end" (here: ${end})`, start);
  Object.assign(self, { end, bytesRead: 0 });
  Reflect.apply(Readable, self, [options]);
});

export type WriteStream = WriteStreamMethods;
export const WriteStream = callable('WriteStream', WriteStreamMethods, (self, path: unknown, given?: unknown) => {
  const options = setUp(self, path, given, 'w');
  self.bytesWritten = 0;
  const defaultEncoding = toOptions(given).encoding ?? undefined;
  Reflect.apply(Writable, self, [{ defaultEncoding, ...options, decodeStrings: true }]);
});
