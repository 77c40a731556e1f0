import { posix } from './internal/path/posix.ts';
import { win32 } from './internal/path/win32.ts';

export { basename, dirname, extname, isAbsolute, join, normalize, relative, resolve } from './internal/path/posix.ts';

for (const flavour of [posix, win32]) Object.assign(flavour, { win32, posix, _makeLong: flavour.toNamespacedPath });

export default posix as typeof posix & { posix: typeof posix; win32: typeof win32 };
