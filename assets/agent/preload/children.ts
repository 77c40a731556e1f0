// Gives the programs that a script starts their way to the tunnels, whatever variables it passes,
// and has the host's files fetched for them.

import childProcess from 'node:child_process';
import { childEnvironment } from '../environment.ts';
import type { Environment } from '../protocol.ts';
import { run } from './agent.ts';
import { beforeBlindReader } from './files.ts';
import { wrap } from './wrap.ts';

function fromPairs(pairs: string[]): Environment {
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));
}

export function equipChildren(): void {
  // All of the asynchronous functions end here.
  wrap(childProcess.ChildProcess.prototype, 'spawn', (spawn, self, args) => {
    const options = args[0] as { envPairs?: string[]; args?: string[] } | undefined;
    beforeBlindReader(String(options?.args));
    if (Array.isArray(options?.envPairs)) {
      const env = childEnvironment(fromPairs(options.envPairs), run.id);
      options.envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    }
    return spawn.apply(self, args);
  });
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    wrap(childProcess, name, (spawn, self, args) => {
      const hasList = name !== 'execSync' && (Array.isArray(args[1]) || args[1] == null);
      beforeBlindReader(`${args[0]} ${hasList ? args[1] : ''}`);
      const at = hasList ? 2 : 1;
      const options = (args[at] ?? {}) as { env?: Environment };
      if (typeof options === 'object') {
        if (hasList) args[1] ??= [];
        args[at] = { ...options, env: childEnvironment(options.env ?? process.env, run.id) };
      }
      return spawn.apply(self, args);
    });
  }
}
