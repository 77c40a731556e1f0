// Requests to upstream servers. The host resolves every name, applies every rule, and decides what
// the script gets of a result (bridge/result.go).

import { type Exact, restore, stringify } from '../common/json.ts';
import type { PreludeContext } from '../common/setup.ts';
import type { ServerConfig } from './config.ts';
import { PermissionDenied, thrownAt } from './errors.ts';

/** request in bridge/caller.go. */
export interface Request {
  server?: string;
  tool?: string;
  /** A tool in any spelling, or the resource or prompt that `method` takes. */
  name?: string;
  want?: 'data' | 'text' | 'content' | 'result';
  method?: string;
}

/** guestReply in bridge/guest.go. */
type Reply = (Exact | { code: string; message: string }) & { changed?: ServerConfig };

export interface Caller {
  (request: Request, args?: unknown): Promise<unknown>;
  /** How many requests the script has made. */
  count: number;
}

/** JSON would drop these in silence, or send them as null or {}. */
function refuseLossy(key: string, value: unknown): void {
  if (typeof value === 'string' || Number.isFinite(value)) return;
  const where = key === '' ? 'the argument' : `"${key}"`;
  if (typeof value === 'number') throw new TypeError(`${where} is ${value}`);
  if (typeof value === 'function' || typeof value === 'symbol') throw new TypeError(`${where} is a ${typeof value}`);
  if (value instanceof Promise) throw new TypeError(`${where} is a Promise; await it first`);
  if (value instanceof Map || value instanceof Set) throw new TypeError(`${where} is a Map or a Set`);
}

function serialize(args: unknown, { server, tool, name, method }: Request): string {
  try {
    return stringify(args ?? {}, refuseLossy);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const cause = /circular/i.test(message) ? 'they are circular' : message;
    const label = server === undefined ? name : `${server}.${tool ?? method}`;
    throw new TypeError(`[${label}] The arguments cannot be sent as JSON: ${cause}`);
  }
}

function errorOf({ code, message }: { code: string; message: string }): Error {
  if (code === 'permission') return new PermissionDenied(message);
  if (code === 'limit') return Object.assign(new Error(message), { code: 'ERR_SANDBOX_LIMIT' });
  return code === 'not_found' || code === 'invalid_input' ? new TypeError(message) : new Error(message);
}

/**
 * A script cannot know which results hold a BigInt, and JSON.stringify would throw on them. So once
 * one has arrived, a BigInt is written as the number that it was.
 */
function letJsonWriteBigInts(): void {
  const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
  if (rawJSON === undefined || 'toJSON' in BigInt.prototype) return;
  const toJSON = function (this: bigint): unknown {
    return rawJSON(String(this));
  };
  Object.defineProperty(BigInt.prototype, 'toJSON', { value: toJSON, writable: true, configurable: true });
}

/** `onChange` is told when a server's tools are no longer those that the script knows. */
export function createCaller(call: PreludeContext['call'], onChange: (server: ServerConfig) => void): Caller {
  const caller: Caller = async (request, args) => {
    caller.count++;
    const site = new Error();
    const reply = (await call('call', request, serialize(args, request))) as Reply;
    if (reply.changed) onChange(reply.changed);
    if ('message' in reply) throw thrownAt(site, errorOf(reply));
    if (reply.bigints) letJsonWriteBigInts();
    return restore(reply);
  };
  caller.count = 0;
  return caller;
}
