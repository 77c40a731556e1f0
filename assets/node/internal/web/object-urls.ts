// The blobs that URL.createObjectURL has named.

import { randomUUID } from '../crypto/random.ts';
import { invalidArgType } from '../errors.ts';
import { Blob } from './blob.ts';

const blobs = new Map<string, Blob>();

const keyOf = (url: unknown): string => `${url}`.split(/[?#]/, 1)[0];

export function createObjectURL(blob: unknown): string {
  if (!(blob instanceof Blob)) throw invalidArgType('obj', 'an instance of Blob', blob);
  const url = `blob:nodedata:${randomUUID()}`;
  blobs.set(url, blob);
  return url;
}

export function revokeObjectURL(url: unknown): void {
  blobs.delete(keyOf(url));
}

export function resolveObjectURL(url: unknown): Blob | undefined {
  const blob = blobs.get(keyOf(url));
  return blob && new Blob([blob], { type: blob.type });
}
