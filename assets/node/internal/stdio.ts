// The ops that read standard input and write standard output.

import { hostAsync, hostSync } from './host.ts';

export const writeOutput = hostSync<[fd: 1 | 2, data: string | Uint8Array], void>('process.write');

/** These ops return null at the end of input. */
export const readStdin = hostAsync<[], Uint8Array | null>('process.readStdin');
export const readStdinSync = hostSync<[], Uint8Array | null>('process.readStdin');
