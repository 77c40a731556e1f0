// Where `require` looks for a module. The host searches the usual places by itself, and is told of any others.

import { mainScript } from '../main-script.ts';
import { natives } from '../natives.ts';
import { resolve } from '../path/posix.ts';
import { env } from '../process/env.ts';

/** The module that asks. Packages also make up objects of this shape. */
export interface Asker {
  id?: string;
  filename?: string | null;
  paths?: string[];
  parent?: Asker | null;
}

/** The folders of NODE_PATH, which come last. */
export const globalFolders: string[] = [];

export function readNodePath(): void {
  globalFolders.splice(0, globalFolders.length, ...(env.NODE_PATH?.split(':').filter(Boolean) ?? []));
}

export const dirnameOf = (file: string): string => file.slice(0, file.lastIndexOf('/')) || '/';

export const isRelative = (request: string): boolean => /^\.\.?(?:\/|$)/.test(request);

/** Lists the node_modules of a folder and of those above it. */
export function nodeModulePaths(folder: string): string[] {
  const paths: string[] = [];
  // No file has a longer path, and listing the ancestors of one would take quadratic memory.
  const longestPath = 4096;
  let at = folder[0] === '/' ? folder : resolve(folder);
  if (at.length > longestPath) at = dirnameOf(at.slice(0, longestPath));
  for (; at !== '/'; at = dirnameOf(at)) {
    if (!at.endsWith('/node_modules')) paths.push(`${at}/node_modules`);
  }
  return [...paths, '/node_modules'];
}

export function lookupPaths(request: string, asker?: Asker | null): string[] {
  if (isRelative(request)) return [asker?.filename ? dirnameOf(asker.filename) : '.'];
  return [...(asker?.paths ?? []), ...globalFolders];
}

/** The host names only the nearest module of those that led to a failure. */
function completeRequireStack(error: Error & { requireStack?: string[] }, asker?: Asker | null): void {
  if (error.requireStack === undefined) return;
  const chain = new Set<Asker>();
  for (let at = asker; at && !chain.has(at); at = at.parent) chain.add(at);
  error.requireStack = [...chain].map((each) => `${each.filename ?? each.id}`);
  const [heading] = error.message.split('\nRequire stack:');
  error.message = chain.size === 0 ? heading : [`${heading}\nRequire stack:`, ...error.requireStack].join('\n- ');
}

/** Returns a module's real path. Without `folders`, the search starts from the asker's file. */
export function findFile(request: string, asker: Asker | null | undefined, endings: string[], folders?: string[]) {
  const listed = endings.join('\0');
  const unusualEndings = listed === '.js\0.json\0.node' ? undefined : listed;
  const places = folders?.map((folder) => resolve(folder)).join('\0');
  try {
    return natives.resolve(request, asker?.filename ?? mainScript.path, false, unusualEndings, places);
  } catch (error) {
    completeRequireStack(error as Error, asker);
    throw error;
  }
}
