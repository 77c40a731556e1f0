// Calls of upstream tools. The host resolves every name and applies every rule again.

import type { PreludeContext } from '../common/setup.ts';
import { PermissionDenied, thrownAt } from './errors.ts';

export type Request = { server: string; tool: string } | { name: string };

export interface ToolResult {
  content?: { type: string; text?: string }[] | null;
  structuredContent?: unknown;
  isError?: boolean;
}

type Reply = { result: ToolResult } | { code: string; message: string };

/** Makes a call, and resolves to what `read` makes of its result. */
export type Caller = <T>(request: Request, args: unknown, read: (result: ToolResult, label: string) => T) => Promise<T>;

/** JSON would quietly drop these, or send them as {}. */
function refuseLossy(key: string, value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'number') return value;
  const where = key === '' ? 'the argument' : `"${key}"`;
  if (typeof value === 'function' || typeof value === 'symbol' || typeof value === 'bigint') {
    throw new TypeError(`${where} is a ${typeof value}`);
  }
  if (value instanceof Promise) throw new TypeError(`${where} is a Promise; await it first`);
  if (value instanceof Map || value instanceof Set) throw new TypeError(`${where} is a Map or a Set`);
  return value;
}

function serialize(args: unknown, label: string): string {
  try {
    return JSON.stringify(args ?? {}, refuseLossy);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const cause = /circular/i.test(message) ? 'they are circular' : message;
    throw new TypeError(`[${label}] The arguments cannot be sent as JSON: ${cause}`);
  }
}

function errorOf({ code, message }: { code: string; message: string }): Error {
  if (code === 'permission') return new PermissionDenied(message);
  if (code === 'limit') return Object.assign(new Error(message), { code: 'ERR_SANDBOX_LIMIT' });
  return code === 'not_found' || code === 'invalid_input' ? new TypeError(message) : new Error(message);
}

export function createCaller(call: PreludeContext['call']): Caller {
  return async (request, args, read) => {
    const site = new Error();
    const label = 'name' in request ? request.name : `${request.server}.${request.tool}`;
    const reply = (await call('call', request, serialize(args, label))) as Reply;
    if ('message' in reply) throw thrownAt(site, errorOf(reply));
    try {
      return read(reply.result, label);
    } catch (error) {
      throw thrownAt(site, error as Error);
    }
  };
}

/** What a wrapper gives: one text, parsed if it is JSON, or else the content. */
export function dataOf(result: ToolResult, label: string): unknown {
  const content = result.content ?? [];
  if (result.isError) {
    const text = content.flatMap((block) => block.text ?? []).join('\n');
    throw new Error(`[${label}] ${text || JSON.stringify(result.structuredContent) || 'The tool reported an error'}`);
  }
  if (content.length === 0) return result.structuredContent ?? content;
  const text = content.length === 1 && content[0].type === 'text' ? content[0].text : undefined;
  if (text === undefined) return content;
  // A failed parse costs more than the rest of the call does here.
  if (!/^\s*[[{"\dtfn-]/.test(text)) return text;
  try {
    return JSON.parse(text) as unknown;
  } catch {
    return text;
  }
}
