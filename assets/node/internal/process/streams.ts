// The streams process.stdin, process.stdout and process.stderr.

import { Readable, Writable } from '../../stream.ts';
import type { Pending } from '../host.ts';
import { nextTick } from '../loop.ts';
import { readStdin, writeOutput } from '../stdio.ts';

const brokenPipe = (): Error =>
  Object.assign(new Error('write EPIPE'), { errno: -32, code: 'EPIPE', syscall: 'write' });

function outputStream(fd: 1 | 2): Writable {
  let failedTurns = 0;
  let isFailing = false;
  /** As under Node's console, the first writes to a closed pipe do not end the script. Later ones do. */
  function fail(): void {
    if (isFailing) return;
    isFailing = true;
    nextTick(() => {
      isFailing = false;
      if (failedTurns++ > 0 || stream.listenerCount('error') > 0) stream.emit('error', brokenPipe());
    });
  }
  const stream: Writable = new Writable({
    write(chunk, _encoding, callback) {
      callback(writeOutput(fd, chunk as Uint8Array) ? undefined : brokenPipe());
    },
    // A pipeline ends and destroys its last stream, and this one has to outlive that.
    destroy(error, callback) {
      callback(error);
      stream._undestroy();
      stream.once('close', () => stream._undestroy());
    },
  });
  const state = stream._writableState;
  const writeInFull = stream.write;
  // Plain text, which is all that console writes, bypasses the stream's buffering.
  stream.write = function write(chunk, encoding, callback): boolean {
    if (typeof chunk !== 'string' || encoding !== undefined || state.corked > 0 || state.ending || state.length > 0) {
      return writeInFull.call(stream, chunk, encoding, callback);
    }
    if (writeOutput(fd, chunk)) return true;
    fail();
    return false;
  };
  return Object.assign(stream, { fd, _isStdio: true });
}

export const stdout = outputStream(1);
export const stderr = outputStream(2);

let reading: Pending<Uint8Array | null> | undefined;
let isReferenced = true;

/** Only a stdin that somebody still wants to read keeps the script alive. */
function followStdin(): void {
  const isWanted = stdin.readableFlowing !== false || stdin.listenerCount('readable') > 0;
  reading?.setRef(isReferenced && isWanted && !stdin.destroyed);
}

export const stdin: Readable = new Readable({
  read() {
    if (reading === undefined) stdin.on('pause', followStdin).on('resume', followStdin).on('close', followStdin);
    reading = readStdin();
    reading.setRef(isReferenced);
    reading.then(
      (chunk) => stdin.push(chunk),
      (error: Error) => stdin.destroy(error),
    );
  },
});

const referencer = (referenced: boolean) => (): Readable => {
  isReferenced = referenced;
  followStdin();
  return stdin;
};
Object.assign(stdin, { fd: 0, ref: referencer(true), unref: referencer(false) });
