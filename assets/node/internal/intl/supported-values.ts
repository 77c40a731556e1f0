import { hostSync } from '../host.ts';
import { findFact } from './facts.ts';
import { simpleUnits } from './measures.ts';

const zoneIDs = hostSync<[], string[]>('intl.zoneIDs');

/** The values that Node lists, whether or not this engine can format with each. */
export function supportedValuesOf(key: unknown): string[] {
  const name = `${key}`;
  if (name === 'unit') return [...simpleUnits];
  if (name === 'timeZone') return zoneIDs();
  const values = findFact('values', name);
  if (values === undefined) throw new RangeError(`Invalid key : ${name}`);
  return values.split(' | ');
}
