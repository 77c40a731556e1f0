import { opendir } from './folders.ts';
import * as paths from './paths.ts';

const { access, chmod, chown, copyFile, lchown, link, lstat, lutimes, mkdir, mkdtemp, readdir, readlink } = paths;
const { realpath, rename, rm, rmdir, stat, statfs, symlink, truncate, unlink, utimes } = paths;

/** The operations whose three forms differ only in how they answer. */
export const sharedOperations = {
  ...{ access, chmod, chown, copyFile, lchown, link, lstat, lutimes, mkdir, mkdtemp, opendir, readdir },
  ...{ readlink, realpath, rename, rm, rmdir, stat, statfs, symlink, truncate, unlink, utimes },
};
