// The little of Deno that scripts written for @mcpc/plugin-code-execution use.

import type * as fs from 'node:fs';
import type { PreludeContext } from '../common/setup.ts';
import { PermissionDenied } from './errors.ts';

export function createDeno(require: PreludeContext['require'], granted: string[]): object {
  const files = () => require('node:fs') as typeof fs;
  const flagOf = (options?: { append?: boolean; createNew?: boolean }) => ({
    flag: `${options?.append ? 'a' : 'w'}${options?.createNew ? 'x' : ''}`,
  });
  const allows = (name: string) => (entry: string) =>
    entry === 'all' || entry === name || (entry.endsWith('*') && name.startsWith(entry.slice(0, -1)));
  const getVariable = (name: string): string | undefined => {
    if (!granted.some(allows(name))) {
      throw new PermissionDenied(`Requires env access to "${name}". Allow it with --allow-env=${name}`);
    }
    return (require('node:process') as NodeJS.Process).env[name];
  };
  type Options = Parameters<typeof flagOf>[0];
  return {
    readTextFile: (path: fs.PathLike) => files().promises.readFile(path, 'utf8'),
    readTextFileSync: (path: fs.PathLike) => files().readFileSync(path, 'utf8'),
    writeTextFile: (path: fs.PathLike, text: string, options?: Options) =>
      files().promises.writeFile(path, text, flagOf(options)),
    writeTextFileSync: (path: fs.PathLike, text: string, options?: Options) =>
      files().writeFileSync(path, text, flagOf(options)),
    env: { get: getVariable, has: (name: string) => getVariable(name) !== undefined },
  };
}
