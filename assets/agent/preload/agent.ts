// A Node process's lines to the agent: one that keeps the process alive only while an answer is due, and one
// that blocks it.

import { writeSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { constants } from 'node:os';
import { type Answer, type Failure, paths, type Question, runVariable } from '../protocol.ts';
import { decodeMessage, encodeMessage, readMessage, readRecordSync } from '../records.ts';
import type { Call } from './wrap.ts';

const due = new Map<number, (answer: Answer) => void>();
let line: Socket | undefined;
let lastId = 0;

/** The run to which this process belongs, or zero if it does not know. */
export const run = { id: Number(process.env[runVariable] ?? 0) };

async function listen(socket: Socket): Promise<void> {
  try {
    for (;;) {
      const answer = await readMessage<Answer & { id: number }>(socket);
      due.get(answer.id)?.(answer);
      due.delete(answer.id);
      if (due.size === 0) socket.unref();
    }
  } catch {
    line = undefined;
    for (const settle of due.values()) settle({ failure: { message: 'the sandbox is unreachable', code: 'EPIPE' } });
    due.clear();
  }
}

export function ask(question: Question): Promise<Answer> {
  if (line === undefined) {
    line = connect(paths.socket).on('error', () => {});
    void listen(line);
  }
  const id = ++lastId;
  line.ref().write(encodeMessage({ id, run: run.id, ...question }));
  return new Promise((resolve) => due.set(id, resolve));
}

let blockingLine: number | undefined;

/** Asks without letting the event loop turn. */
export function askNow(question: Question): Answer {
  if (blockingLine === undefined) {
    // A connection to a Unix socket is made by the time that connect returns.
    const socket = connect(paths.socket).on('error', () => {});
    const { _handle: handle } = socket.pause().unref() as unknown as { _handle: { fd: number; setBlocking: Call } };
    handle.setBlocking(true);
    blockingLine = handle.fd;
  }
  const record = encodeMessage({ id: 0, run: run.id, ...question });
  for (let sent = 0; sent < record.length; ) sent += writeSync(blockingLine, record, sent);
  return decodeMessage<Answer>(readRecordSync(blockingLine));
}

/** Makes the error that Node, or for a refusal the embedded engine, would have thrown. */
export function toError({ message, name, code, syscall, host, port }: Failure): Error {
  const error = new Error(message);
  if (name === 'PermissionDenied') {
    Object.defineProperty(error, 'name', { value: name, writable: true, configurable: true });
    return Object.assign(error, { code: 'ERR_ACCESS_DENIED' });
  }
  if (syscall === undefined) return code === undefined ? error : Object.assign(error, { code });
  if (syscall !== 'connect') {
    return Object.assign(error, { errno: code === 'EAI_AGAIN' ? -3001 : -3008, code, syscall, hostname: host });
  }
  const errno = -constants.errno[code as keyof typeof constants.errno];
  return Object.assign(error, { errno, code, syscall, address: host, port });
}

export function isRefusal(error: unknown): error is Error {
  return error instanceof Error && error.name === 'PermissionDenied';
}
