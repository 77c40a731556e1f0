import process from '../../process.ts';
import { invalidArgType } from '../errors.ts';
import { anyDepth, compile, matchesAny, type Step } from '../path/glob.ts';
import { basename, dirname, join, resolve } from '../path/posix.ts';
import { validateObject, validateString } from '../validators.ts';
import { toPath } from './arguments.ts';
import { entriesOf, leadsToFolder } from './folders.ts';
import { inTurns, type Work } from './forms.ts';
import { Dirent, direntType } from './stats.ts';
import * as system from './system.ts';

interface GlobOptions {
  cwd?: unknown;
  exclude?: string[] | ((entry: unknown) => boolean);
  withFileTypes?: boolean;
}

/** A glob passes over whatever it cannot read. */
function orNothing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function search(patterns: Step[][], root: string, { exclude, withFileTypes }: GlobOptions): unknown[] {
  const found = new Map<string, Dirent>();
  const unwanted = Array.isArray(exclude) ? exclude.flatMap((pattern) => compile(resolve(root, pattern))) : [];
  const isUnwanted = (path: string): boolean => unwanted.length > 0 && matchesAny(resolve(root, path), unwanted);

  function visit(path: string, steps: Step[]): void {
    const [step, ...rest] = steps;
    const full = resolve(root, path);
    if (isUnwanted(path)) return;
    if (step === undefined || step === '') {
      const fields = orNothing(() => system.stat(full, false, true));
      if (fields === undefined || (step === '' && !leadsToFolder(full))) return;
      found.set(path, new Dirent(basename(full), direntType(fields[0]), dirname(full)));
    } else if (typeof step === 'string') visit(join(path, step), rest);
    else {
      const entries = orNothing(() => entriesOf(full));
      if (step === anyDepth && entries !== undefined) visit(path, rest);
      for (const entry of entries ?? []) {
        const name = entry.name as string;
        if (step === anyDepth ? name[0] === '.' : !step.test(name)) continue;
        if (typeof exclude === 'function' && exclude(withFileTypes ? entry : name)) continue;
        if (step !== anyDepth) visit(join(path, name), rest);
        else if (entry.isDirectory()) visit(join(path, name), steps);
        else if (rest.length === 0) visit(join(path, name), rest);
      }
    }
  }

  for (const steps of patterns) {
    if (steps[0] !== '') visit('.', steps);
    else if (steps.length > 1) visit('/', steps.slice(1));
  }
  return [...(withFileTypes ? found.values() : found.keys())];
}

export function glob(given: unknown, options: GlobOptions = {}): Work<unknown[]> {
  validateObject(options, 'options');
  const patterns: unknown[] = Array.isArray(given) ? given : [given];
  const compiled = patterns.flatMap((pattern) => {
    validateString(pattern, 'patterns');
    return compile(pattern);
  });
  const { exclude } = options;
  if (exclude !== undefined && exclude !== null && typeof exclude !== 'function' && !Array.isArray(exclude)) {
    throw invalidArgType('options.exclude', 'of type function or string[]', exclude);
  }
  const root = resolve(toPath(options.cwd ?? process.cwd(), 'options.cwd'));
  return inTurns(4, undefined, () => search(compiled, root, options));
}
