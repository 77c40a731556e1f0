import { hash } from '../crypto/hash.ts';

const normalise = (digest: string): string => digest.replaceAll('-', '+').replaceAll('_', '/').replace(/=+$/, '');

/** Subresource Integrity: any digest of the strongest listed algorithm will do, and unknown ones are ignored. */
export function matchesIntegrity(bytes: Uint8Array, metadata: string): boolean {
  const listed = [...metadata.matchAll(/(?<!\S)sha(256|384|512)-([^\s?]*)/gi)];
  if (listed.length === 0) return true;
  const bits = Math.max(...listed.map((match) => Number(match[1])));
  const actual = normalise(hash(`sha${bits}`, bytes, 'base64') as string);
  return listed.some((match) => Number(match[1]) === bits && normalise(match[2]) === actual);
}
