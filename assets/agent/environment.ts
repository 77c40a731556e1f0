// The variables of the programs that a script or a shell starts. A script does not see them itself.

import { readFileSync } from 'node:fs';
import { type Environment, paths, runVariable } from './protocol.ts';

let tunnels: Environment | undefined;

export function childEnvironment(own: Environment, run: number): Environment {
  tunnels ??= JSON.parse(readFileSync(paths.environment, 'utf8')) as Environment;
  const preload = `--require ${paths.preload}`;
  const options = own.NODE_OPTIONS ?? '';
  const folders = new Set([own.PATH, tunnels.PATH].flatMap((list) => (list ? list.split(':') : [])));
  return {
    ...tunnels,
    ...own,
    PATH: [...folders].join(':'),
    NODE_OPTIONS: options.includes(preload) ? options : `${preload} ${options}`.trim(),
    [runVariable]: String(run),
  };
}
