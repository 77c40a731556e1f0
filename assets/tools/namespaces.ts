// The `mcp` object and its servers, whose properties are found without regard to case and punctuation.

import type { Caller } from './call.ts';
import type { ServerConfig } from './config.ts';
import { list, match } from './names.ts';

interface Members {
  /** Absent when they are not known. */
  listed?: string[];
  unlisted?: string[];
}

export interface Namespace<T> {
  proxy: object;
  /** Replaces the members. */
  update(members: T): void;
}

interface Source {
  owner: string;
  create(name: string): unknown;
  /** Whether there may be members besides the known ones, so that the host must judge a name. */
  mayHaveGrown(): boolean;
}

/** What `await`, JSON and formatters look for in any object. */
function isProbe(name: string): boolean {
  return ['then', 'toJSON', 'inspect', '__esModule', 'href', 'nodeType', '$$typeof'].includes(name);
}

function namespace({ owner, create, mayHaveGrown }: Source, initial: Members): Namespace<Members> {
  // The target has the listed members, so that keys, `in` and console.log need no traps.
  const target: Record<string | symbol, unknown> = {};
  let listed: string[] | undefined;
  let known: string[] = [];
  const update = (members: Members): void => {
    for (const name of known) delete target[name];
    const unlisted = members.unlisted ?? [];
    listed = members.listed;
    known = [...(listed ?? []), ...unlisted];
    for (const name of known) {
      const enumerable = !unlisted.includes(name);
      Object.defineProperty(target, name, { value: create(name), enumerable, writable: true, configurable: true });
    }
  };
  update(initial);

  const proxy = new Proxy(target, {
    get(_, name) {
      if (name === 'then' || name === 'toJSON') return undefined;
      if (typeof name === 'symbol' || name in target) return target[name];
      const matches = match(known, name);
      if (matches.length === 1) return target[matches[0]];
      if (isProbe(name)) return undefined;
      if (matches.length > 1) {
        throw new TypeError(`Property "${name}" is ambiguous on "${owner}". Use one of: ${list(matches)}`);
      }
      if (listed === undefined || mayHaveGrown()) return create(name);
      throw new TypeError(`Property "${name}" not found on "${owner}". Available: ${list(listed)}`);
    },
    has: (_, name) => name in target || (typeof name === 'string' && match(known, name).length === 1),
    ownKeys() {
      if (listed !== undefined) return Reflect.ownKeys(target);
      throw new TypeError(`The tools of "${owner}" are not known here. Name it in "wrappers" to list them`);
    },
  });
  return { proxy, update };
}

export function createServer(config: ServerConfig, call: Caller): Namespace<ServerConfig> {
  const server = config.name;
  const create = (tool: string): unknown => {
    const wrapper = (args?: unknown) => call({ server, tool, want: 'data' }, args);
    const text = (args?: unknown) => call({ server, tool, want: 'text' }, args);
    return Object.defineProperty(wrapper, 'text', { value: text });
  };
  const membersOf = ({ tools, denied }: ServerConfig): Members => ({ listed: tools, unlisted: denied });
  // A call may add tools, and the server's notice of that may still be on its way.
  const mayHaveGrown = () => call.count > 0;
  const { proxy, update } = namespace({ owner: server, create, mayHaveGrown }, membersOf(config));
  // The modules behind `./server-wrappers` use this, since a tool may have any name.
  Object.defineProperty(proxy, Symbol.for('jsandbox.wrapper'), { value: create });
  return { proxy, update: (changed) => update(membersOf(changed)) };
}

export function createMcp(servers: Map<string, Namespace<ServerConfig>>, call: Caller): object {
  const functions = new Map<string, unknown>();
  functions.set('callTool', (server: unknown, tool: unknown, args?: unknown) =>
    call({ server: String(server), tool: String(tool), want: 'content' }, args),
  );
  const methods = 'listResources listResourceTemplates readResource listPrompts getPrompt getInstructions';
  for (const method of methods.split(' ')) {
    functions.set(method, (server: unknown, name: unknown = '', args?: unknown) =>
      call({ server: String(server), method, name: String(name) }, args),
    );
  }
  const create = (name: string) => servers.get(name)?.proxy ?? functions.get(name);
  const unlisted = [...functions.keys()].filter((name) => !servers.has(name));
  return namespace({ owner: 'mcp', create, mayHaveGrown: () => false }, { listed: [...servers.keys()], unlisted })
    .proxy;
}
