// A Node process's line to the agent. It keeps the process alive only while an answer is due.

import { connect, type Socket } from 'node:net';
import { constants } from 'node:os';
import { type Answer, type Failure, paths, type Question, runVariable } from '../protocol.ts';
import { encodeMessage, readMessage } from '../records.ts';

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
