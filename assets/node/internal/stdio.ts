// The ops that read standard input and write standard output.

import { hostAsync, hostSync } from './host.ts';

/** Returns false if the output is a pipe that nobody reads any more. */
export const writeOutput = hostSync<[fd: 1 | 2, data: string | Uint8Array], boolean>('process.write');

/** These ops return null at the end of input. */
export const readStdin = hostAsync<[], Uint8Array | null>('process.readStdin');
export const readStdinSync = hostSync<[], Uint8Array | null>('process.readStdin');
