import { nodeError } from '../internal/errors.ts';
import { constants } from '../internal/fs/constants.ts';
import { finishCopy, startCopy } from '../internal/fs/copy.ts';
import { promised, promiseForm } from '../internal/fs/forms.ts';
import { glob } from '../internal/fs/glob.ts';
import { FileHandle, open, writeWhole } from '../internal/fs/handle.ts';
import { mkdtemp, readFile, rm } from '../internal/fs/paths.ts';
import { sharedOperations } from '../internal/fs/shared-operations.ts';
import { absolute } from '../internal/fs/system.ts';
import { watchAsIterator } from '../internal/fs/watch.ts';

export default {
  ...Object.fromEntries(
    Object.entries(sharedOperations).map(([name, operation]) => [name, promiseForm(name, operation)]),
  ),
  async open(path: unknown, flags?: unknown, mode?: unknown): Promise<FileHandle> {
    return await open(path, flags, mode);
  },
  async readFile(file: unknown, options?: unknown): Promise<unknown> {
    return await (file instanceof FileHandle ? file.readFile(options) : promised(readFile(file, options)));
  },
  writeFile: (file: unknown, data: unknown, options?: unknown): Promise<void> => writeWhole(false, file, data, options),
  appendFile: (file: unknown, data: unknown, options?: unknown): Promise<void> => writeWhole(true, file, data, options),
  async cp(from: unknown, to: unknown, options?: unknown): Promise<void> {
    await finishCopy(startCopy(from, to, options, false));
  },
  async *glob(...args: Parameters<typeof glob>): AsyncGenerator<unknown> {
    yield* await promised(glob(...args));
  },
  async mkdtempDisposable(prefix: unknown, options?: unknown): Promise<object> {
    const path = await promised(mkdtemp(prefix, options));
    const removal = rm(absolute(String(path)), { recursive: true, force: true });
    const remove = (): Promise<void> => promised(removal);
    return { __proto__: null, path, remove, [Symbol.asyncDispose]: remove };
  },
  async lchmod(): Promise<never> {
    throw nodeError(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The lchmod() method is not implemented');
  },
  watch: watchAsIterator,
  constants,
};
