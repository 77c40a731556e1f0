import { columnsOf } from './locale-data.ts';
import { simpleUnits } from './measures.ts';

export function supportedValuesOf(key: unknown): string[] {
  const name = `${key}`;
  if (name === 'unit') return [...simpleUnits];
  const values = name === 'timeZone' ? columnsOf('zones', 'ids') : columnsOf('locales', `values/${name}`);
  if (values.length === 0) throw new RangeError(`Invalid key : ${name}`);
  return values;
}
