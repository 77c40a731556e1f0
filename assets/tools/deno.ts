// The small part of Deno's API that scripts written for @mcpc/plugin-code-execution use.

import type * as fs from 'node:fs';
import type * as path from 'node:path';
import type { PreludeContext } from '../common/setup.ts';
import type { Config } from './config.ts';
import { PermissionDenied } from './errors.ts';

interface WriteOptions {
  append?: boolean;
  createNew?: boolean;
}

function flagOf(options?: WriteOptions): { flag: string } {
  return { flag: `${options?.append ? 'a' : 'w'}${options?.createNew ? 'x' : ''}` };
}

/** Returns a class of Deno.errors, of which the errors that Node's API throws count as instances. */
function errorClass(name: string, codes: string[]): object {
  const isInstance = (error: unknown): boolean =>
    error instanceof Error && (error.name === name || codes.includes(String((error as { code?: unknown }).code)));
  const created = class extends Error {
    override name = name;
  };
  return Object.defineProperties(created, { name: { value: name }, [Symbol.hasInstance]: { value: isInstance } });
}

export function createDeno(require: PreludeContext['require'], { env = [], envRefusal }: Config): object {
  const files = () => require('node:fs') as typeof fs;
  const allows = (name: string) => (pattern: string) =>
    pattern === 'all' || pattern === name || (require('node:path') as typeof path).posix.matchesGlob(name, pattern);
  const getVariable = (name: string): string | undefined => {
    if (!env.some(allows(name))) throw new PermissionDenied(envRefusal.replaceAll('{name}', () => name));
    return (require('node:process') as NodeJS.Process).env[name];
  };
  return {
    readTextFile: (file: fs.PathLike) => files().promises.readFile(file, 'utf8'),
    readTextFileSync: (file: fs.PathLike) => files().readFileSync(file, 'utf8'),
    writeTextFile: (file: fs.PathLike, text: string, options?: WriteOptions) =>
      files().promises.writeFile(file, text, flagOf(options)),
    writeTextFileSync: (file: fs.PathLike, text: string, options?: WriteOptions) =>
      files().writeFileSync(file, text, flagOf(options)),
    env: { get: getVariable, has: (name: string) => getVariable(name) !== undefined },
    get errors() {
      return {
        PermissionDenied: errorClass('PermissionDenied', ['EACCES', 'EPERM']),
        NotFound: errorClass('NotFound', ['ENOENT']),
        AlreadyExists: errorClass('AlreadyExists', ['EEXIST']),
      };
    },
  };
}
