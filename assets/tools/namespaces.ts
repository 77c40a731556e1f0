// The `mcp` object and its servers, whose properties are found by forgiving names.

import { type Caller, dataOf } from './call.ts';
import type { ServerConfig } from './config.ts';
import { list, match } from './names.ts';

interface Members {
  owner: string;
  /** Absent when they are not known, and any name must be tried. */
  listed?: string[];
  unlisted?: string[];
  create(name: string): unknown;
}

/** What `await`, JSON and formatters look for in any object. */
function isProbe(name: string): boolean {
  return ['then', 'toJSON', 'inspect', '__esModule', 'href', 'nodeType', '$$typeof'].includes(name);
}

function namespace({ owner, listed, unlisted = [], create }: Members, hidden: Record<symbol, unknown> = {}): object {
  const known = [...(listed ?? []), ...unlisted];
  // The target has the listed members, so that keys, `in` and console.log need no traps.
  const target: Record<string | symbol, unknown> = {};
  const define = (key: string | symbol, value: unknown, enumerable: boolean): void => {
    Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
  };
  for (const name of known) define(name, create(name), !unlisted.includes(name));
  for (const key of Object.getOwnPropertySymbols(hidden)) define(key, hidden[key], false);

  return new Proxy(target, {
    get(_, name) {
      if (name === 'then' || name === 'toJSON') return undefined;
      if (typeof name === 'symbol' || name in target) return target[name];
      const matches = match(known, name);
      if (matches.length === 1) return target[matches[0]];
      if (isProbe(name)) return undefined;
      if (listed === undefined) return create(name);
      if (matches.length > 1) {
        throw new TypeError(`Property "${name}" is ambiguous on "${owner}". Use one of: ${list(matches)}`);
      }
      throw new TypeError(`Property "${name}" not found on "${owner}". Available: ${list(listed)}`);
    },
    has: (_, name) => name in target || (typeof name === 'string' && match(known, name).length === 1),
    ownKeys() {
      if (listed !== undefined) return Reflect.ownKeys(target);
      throw new TypeError(`The tools of "${owner}" are not known here. Name it in "wrappers" to list them`);
    },
  });
}

export function createServer({ name: server, tools, denied }: ServerConfig, call: Caller): object {
  const callTool = (tool: string, args: unknown) => call({ server, tool }, args, dataOf);
  return namespace(
    { owner: server, listed: tools, unlisted: denied, create: (tool) => (args?: unknown) => callTool(tool, args) },
    { [Symbol.for('jsandbox.call')]: callTool },
  );
}

export function createMcp(servers: Map<string, object>, call: Caller): object {
  const callTool = (server: unknown, tool: unknown, args?: unknown) =>
    call({ server: String(server), tool: String(tool) }, args, (result) => result.content ?? []);
  return namespace({
    owner: 'mcp',
    listed: [...servers.keys()],
    unlisted: servers.has('callTool') ? [] : ['callTool'],
    create: (name) => servers.get(name) ?? callTool,
  });
}
