// The arguments of net.connect, and the way from a name to a connection.

import { resolve } from '../../path.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import type { Duplex } from '../stream/duplex.ts';
import { unsupported } from '../unsupported.ts';
import { validateFunction, validateString } from '../validators.ts';
import type { BlockList } from './block-list.ts';
import { type Addresses, Connection } from './connection.ts';
import { type Failure, toPort } from './errors.ts';
import { familyOf, isIP } from './ip.ts';

type Found = string | { address: string }[];

export interface Place {
  [other: string]: unknown;
  port?: number | string | null;
  host?: string | null;
  path?: string | null;
  lookup?(host: string, options: object, callback: (error: unknown, found: Found) => void): void;
  blockList?: BlockList;
}

type Listener = (...args: never[]) => void;

/** What a dial needs of its socket. */
export interface Dialler {
  socket: Duplex & { connecting: boolean };
  attach(connection: Connection): void;
  connected(): void;
}

const connectTo = hostSync<[host: string, port: number], number>('net.connect');
const connectToPath = hostSync<[path: string], number>('net.connectPath');

export const autoSelect = { family: true, attemptTimeout: 250 };

const isPath = (value: unknown): value is string => typeof value === 'string' && !(Number(value) >= 0);

export const absolutePath = (path: string): string => (path.startsWith('\0') ? path : resolve(path));

/** Reads (options), (path) and (port, host), each with an optional callback. */
export function readPlace(args: unknown[]): [Place, Listener | undefined] {
  if (Array.isArray(args[0])) return args[0] as [Place, Listener | undefined];
  const [first, second] = args;
  const last = args.at(-1);
  const callback = typeof last === 'function' ? (last as Listener) : undefined;
  if (typeof first === 'object' && first !== null) return [first as Place, callback];
  if (isPath(first)) return [{ path: first }, callback];
  if (args.length === 0) return [{}, callback];
  return [{ port: first as number, ...(typeof second === 'string' && { host: second }) }, callback];
}

function open({ socket, attach }: Dialler, connect: () => number, done: (error: unknown, at?: string) => void): void {
  let connection: Connection;
  try {
    connection = new Connection(connect());
  } catch (error) {
    socket.destroy(error);
    return;
  }
  attach(connection);
  connection.awaitOutcome((error, addresses: Addresses) => {
    if (error) connection.release();
    else connection.addresses = addresses;
    done(error, addresses?.[2]);
  });
}

/** Tries the addresses in turn. */
function dialAddresses(dialler: Dialler, { blockList }: Place, addresses: string[], port: number): void {
  const { socket } = dialler;
  const errors: Failure[] = [];
  const fail = (error: unknown): void => {
    if (errors.push(error as Failure) < addresses.length) next();
    else if (errors.length === 1 || errors.every((each) => each.code === 'ERR_ACCESS_DENIED'))
      socket.destroy(errors[0]);
    else socket.destroy(Object.assign(new AggregateError(errors), { code: errors[0].code }));
  };
  const next = (): void => {
    const address = addresses[errors.length];
    if (!socket.connecting) return;
    if (blockList?.check(address, familyOf(address))) {
      fail(nodeError(Error, 'ERR_IP_BLOCKED', `IP(${address}) is blocked by net.BlockList`));
      return;
    }
    socket.emit('connectionAttempt', address, port, isIP(address));
    const done = (error: unknown): void => {
      if (error) socket.emit('connectionAttemptFailed', address, port, isIP(address), error);
      if (error) fail(error);
      else dialler.connected();
    };
    open(dialler, () => connectTo(address, port), done);
  };
  next();
}

/** The host looks the name up, so that the policy sees both the name and the address that is dialled. */
function dialName(dialler: Dialler, host: string, port: number): void {
  const { socket } = dialler;
  const done = (error: unknown, at = (error as { address?: string }).address): void => {
    if (at !== undefined) socket.emit('lookup', null, at, isIP(at), host);
    else if ((error as Failure).syscall === 'getaddrinfo') socket.emit('lookup', error, undefined, undefined, host);
    if (error) socket.destroy(error);
    else if (socket.connecting) dialler.connected();
  };
  if (socket.connecting) open(dialler, () => connectTo(host, port), done);
}

function dialByLookup(dialler: Dialler, place: Place, host: string, port: number): void {
  const { socket } = dialler;
  const all = !place.family && (place.autoSelectFamily ?? autoSelect.family);
  const options = { family: place.family, hints: place.hints ?? (place.family ? 0 : 32), ...(all && { all }) };
  place.lookup?.(host, options, (error, found) => {
    if (error) socket.emit('lookup', error, undefined, undefined, host);
    const addresses = error ? [] : Array.isArray(found) ? found.map((each) => each.address) : [found];
    for (const address of addresses) socket.emit('lookup', null, address, isIP(address), host);
    const usable = addresses.filter(isIP);
    if (usable.length > 0) nextTick(() => dialAddresses(dialler, place, usable, port));
    else {
      const invalid = nodeError(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${addresses[0]}`);
      nextTick(() => socket.destroy(error || invalid));
    }
  });
}

function portOf({ port }: Place): number {
  if (port === undefined) return 0;
  if (typeof port === 'number' || typeof port === 'string') return toPort(port);
  throw invalidArgType('options.port', 'one of type number or string', port);
}

/** Throws for bad arguments. All else ends in a connection, or in the socket's destruction. */
export function dial(dialler: Dialler, place: Place): void {
  const { path, lookup, localAddress } = place;
  if (path) {
    validateString(path, 'options.path');
    const done = (error: unknown): void => {
      if (!error) dialler.connected();
      else if ((error as Failure).syscall === undefined) dialler.socket.destroy(error);
      else {
        const message = `connect ${(error as Failure).code} ${path}`;
        dialler.socket.destroy(Object.assign(error, { message, address: path }));
      }
    };
    open(dialler, () => connectToPath(absolutePath(path)), done);
    return;
  }
  const [host, port] = [place.host || 'localhost', portOf(place)];
  validateString(host, 'options.host');
  if (lookup !== undefined && lookup !== null) validateFunction(lookup, 'options.lookup');
  if (place.localPort) unsupported('the option localPort of net.connect');
  if (localAddress && !['127.0.0.1', '0.0.0.0', '::', '::1'].includes(`${localAddress}`)) {
    unsupported('the option localAddress of net.connect');
  }
  if (isIP(host)) nextTick(() => dialAddresses(dialler, place, [host], port));
  else if (lookup) dialByLookup(dialler, place, host, port);
  else if (place.blockList) unsupported('the option blockList of net.connect, with a name for the host');
  else nextTick(() => dialName(dialler, host === 'localhost' && place.family === 6 ? '::1' : host, port));
}
