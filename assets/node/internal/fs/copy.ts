// fs.cp. The walk is a generator, so that one version serves a filter that answers at once and one that promises.

import { nodeError } from '../errors.ts';
import { dirname, isAbsolute, join, resolve } from '../path/posix.ts';
import { validateBoolean, validateFunction, validateObject } from '../validators.ts';
import { toPath } from './arguments.ts';
import { inTurns, promised } from './forms.ts';
import { copyOneFile } from './paths.ts';
import * as system from './system.ts';

const defaults = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};

type Options = typeof defaults & { filter?: (from: string, to: string) => unknown; mode?: number; sync: boolean };
/** Yields each answer of the filter, and is resumed with what it settled to. */
type Walk = Generator<unknown, void, unknown>;

const summaries = {
  EINVAL: ['ERR_FS_CP_EINVAL', 'Invalid src or dest'],
  EISDIR: ['ERR_FS_CP_DIR_TO_NON_DIR', 'Cannot overwrite non-directory with directory'],
  ENOTDIR: ['ERR_FS_CP_NON_DIR_TO_DIR', 'Cannot overwrite directory with non-directory'],
  EEXIST: ['ERR_FS_CP_EEXIST', 'Target already exists'],
} as const;

const plainError = (code: string, message: string): Error => Object.assign(new Error(message), { code });

function cannot(code: keyof typeof summaries, message: string, to: string, { sync }: Options): Error {
  const [name, summary] = summaries[code];
  if (!sync || code === 'EEXIST') return system.refusal(name, summary, code, message, 'cp', to);
  return plainError(name, message.replace(/^cannot/, 'Cannot'));
}

function check(from: string, to: string, source: number[], target: number[] | undefined, options: Options): void {
  const folder = system.isFolder(source);
  if (target?.[2] === source[2])
    throw cannot('EINVAL', `src and dest cannot be the same${options.sync ? ` ${to}` : ''}`, to, options);
  if (target !== undefined && folder !== system.isFolder(target)) {
    if (folder) throw cannot('EISDIR', `cannot overwrite non-directory ${to} with directory ${from}`, to, options);
    throw cannot('ENOTDIR', `cannot overwrite directory ${to} with non-directory ${from}`, to, options);
  }
  if (folder && resolve(to).startsWith(`${resolve(from)}/`)) {
    throw cannot(
      'EINVAL',
      `cannot copy ${from}${options.sync ? '/' : ''} to a subdirectory of self ${to}`,
      to,
      options,
    );
  }
  if (folder && !options.recursive) {
    const summary = 'Recursive option not enabled, cannot copy a directory';
    if (options.sync) throw plainError('ERR_FS_EISDIR', `${summary}: ${from}/`);
    throw system.refusal(
      'ERR_FS_EISDIR',
      'Path is a directory',
      'EISDIR',
      `${from} is a directory (not copied)`,
      'cp',
      from,
    );
  }
}

function* walk(from: string, to: string, options: Options, top = false): Walk {
  if (options.filter !== undefined && !(yield options.filter(from, to))) return;
  const source = system.stat(from, options.dereference);
  const target = system.stat(to, options.dereference, true);
  check(from, to, source, target, options);
  if (top) system.mkdirAll(dirname(to), 0o777);
  if (system.isFolder(source)) {
    if (target === undefined) system.mkdir(to, 0o777);
    for (const name of system.scandir(from)[0]) yield* walk(join(from, name), join(to, name), options);
    if (target === undefined) system.chmod(to, source[0]);
  } else if (system.isLink(source)) {
    const written = system.readlink(from);
    if (target !== undefined && system.isLink(target)) system.unlink(to);
    system.symlink(options.verbatimSymlinks || isAbsolute(written) ? written : resolve(dirname(from), written), to);
  } else if (target === undefined || options.force) {
    if (target !== undefined) system.unlink(to);
    copyOneFile(from, to, options.mode ?? 0);
    if (options.preserveTimestamps) system.utimes(to, source[4] + source[5] / 1e9, source[6] + source[7] / 1e9);
  } else if (options.errorOnExist) throw cannot('EEXIST', `${to} already exists`, to, options);
}

export function startCopy(from: unknown, to: unknown, given: unknown, sync: boolean): Walk {
  if (given !== undefined) validateObject(given, 'options');
  const options: Options = { ...defaults, ...(given as object), sync };
  for (const name of Object.keys(defaults)) validateBoolean(options[name as keyof Options], `options.${name}`);
  if (options.filter !== undefined) validateFunction(options.filter, 'options.filter');
  return walk(toPath(from, 'src'), toPath(to, 'dest'), options, true);
}

export function cpSync(from: unknown, to: unknown, options?: unknown): void {
  const copy = startCopy(from, to, options, true);
  for (let step = copy.next(); !step.done; step = copy.next(step.value)) {
    if (step.value instanceof Promise) {
      const message = 'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
      throw nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
    }
  }
}

export async function finishCopy(copy: Walk): Promise<void> {
  let step = await promised(inTurns(6, undefined, () => copy.next()));
  while (!step.done) step = copy.next(await step.value);
}
