// The errors of sockets and name look-ups.

import { describeReceived, nodeError } from '../errors.ts';
import { getSystemErrorMap } from '../util/system-errors.ts';

export type Failure = Error & { code?: string; syscall?: string; host?: string; port?: number };

function lookUp(code: string | undefined): [errno?: number, text?: string] {
  const name = code === 'ENOTFOUND' ? 'EAI_NONAME' : code;
  for (const [errno, [known, text]] of getSystemErrorMap()) if (known === name) return [errno, text];
  return [];
}

export function systemError(code: string, syscall: string, message = `${syscall} ${code}`): Failure {
  return Object.assign(new Error(message), { errno: lookUp(code)[0], code, syscall });
}

/** Gives the host's report of a failed system call the properties that Node does, in its order. */
export function asSystemError(thrown: unknown): Failure {
  const { code, syscall, host, port, message } = thrown as Failure;
  if (syscall === undefined || code === undefined) return thrown as Failure;
  if (syscall !== 'connect') return Object.assign(systemError(code, syscall, message), host && { hostname: host });
  const error = systemError(code, syscall, port ? message : `connect ${code} ${host}`);
  return Object.assign(error, { address: host }, port && { port });
}

/** A port of -1 stands for a socket path. */
export function listenError(thrown: unknown, address: string, port: number): unknown {
  const { code, syscall } = thrown as Failure;
  if (syscall === undefined) return thrown;
  const [errno, text] = lookUp(code);
  const error = new Error(`listen ${code}: ${text} ${port > 0 ? `${address}:${port}` : address}`);
  return Object.assign(error, { code, errno, syscall, address }, port && { port });
}

export const connectionReset = (message: string): Failure => Object.assign(new Error(message), { code: 'ECONNRESET' });

export function toPort(given: unknown, name = 'Port'): number {
  const isBlank = typeof given === 'string' ? given.trim() === '' : typeof given !== 'number';
  const port = Number(isBlank ? Number.NaN : given);
  if (Number.isInteger(port) && port >= 0 && port <= 0xffff) return port;
  const message = `${name} should be >= 0 and < 65536. Received ${describeReceived(given)}.`;
  throw nodeError(RangeError, 'ERR_SOCKET_BAD_PORT', message);
}
