// The Web IDL conventions that the URL classes follow.

import { missingArguments } from '../web/interface.ts';

export type Inspect = (value: unknown, options: object) => string;

export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

export function requireArguments(given: number, ...names: string[]): void {
  if (given < names.length) throw missingArguments(...names);
}
