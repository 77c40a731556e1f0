// The globals of code mode. This runs before the script, unchanged on both backends.

import type { Prelude } from '../common/setup.ts';
import { installAgentConsole } from './agent-console.ts';
import { createAttacher } from './attachments.ts';
import { createCaller } from './call.ts';
import type { Config, ServerConfig } from './config.ts';
import { createDeno } from './deno.ts';
import { createMcp, createServer, type Namespace } from './namespaces.ts';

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
  const call = createCaller(context.call, (changed) => servers.get(changed.name)?.update(changed));
  const servers: Map<string, Namespace<ServerConfig>> = new Map(
    config.servers.map((server) => [server.name, createServer(server, call)]),
  );

  defineGlobal('mcp', createMcp(servers, call));
  defineGlobal('callMCPTool', (name: unknown, args?: unknown) => call({ name: String(name), want: 'result' }, args));
  defineGlobal('Deno', createDeno(context.require, config));
  for (const { name, variable } of config.servers) {
    if (variable !== undefined) defineServerVariable(variable, servers.get(name)?.proxy as object);
  }
  if (config.agent) installAgentConsole(context.require);
  return createAttacher(context.require, config.workspace);
};

export default prelude;
