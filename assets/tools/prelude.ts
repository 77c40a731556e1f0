// The globals of code mode. This runs before the script, unchanged on both backends.

import type { Prelude } from '../common/setup.ts';
import { installAgentConsole } from './agent-console.ts';
import { createCaller } from './call.ts';
import type { Config } from './config.ts';
import { createDeno } from './deno.ts';
import { createMcp, createServer } from './namespaces.ts';

function defineGlobal(name: string, value: unknown): void {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

function defineServerVariable(name: string, server: object): void {
  if (name === 'fetch') {
    // A well-known server has this name, and its scripts may still want the function.
    const get = (target: object, key: string | symbol) => Reflect.get(key in Function.prototype ? target : server, key);
    defineGlobal(name, new Proxy(globalThis.fetch ?? (() => undefined), { get }));
    return;
  }
  let free = name;
  for (let suffix = 0; free in globalThis; suffix++) free = `${name}_${suffix}`;
  defineGlobal(free, server);
}

const prelude: Prelude = (context) => {
  const config = context.config as Config;
  const call = createCaller(context.call);
  const servers = new Map(config.servers.map((server) => [server.name, createServer(server, call)]));

  defineGlobal('mcp', createMcp(servers, call));
  defineGlobal('callMCPTool', (name: unknown, args?: unknown) =>
    call({ name: String(name) }, args, (result) => result),
  );
  defineGlobal('Deno', createDeno(context.require, config.env ?? []));
  for (const { name, variable } of config.servers) {
    if (variable !== undefined) defineServerVariable(variable, servers.get(name) as object);
  }
  if (config.agent) installAgentConsole(context.require);
};

export default prelude;
