import { Blob, File } from '../web/blob.ts';
import { defineFetchInterface, definePairIterable, requireArguments } from './idl.ts';

export type FormEntry = [name: string, value: string | File];

const toText = (value: unknown): string => `${value}`.toWellFormed();

function toEntry(caller: string, name: unknown, value: unknown, rest: unknown[]): FormEntry {
  if (!(value instanceof Blob)) {
    if (rest.length === 0) return [toText(name), toText(value)];
    const shown = typeof value === 'string' ? `"${value}"` : String(value);
    throw new TypeError(`${caller}: Expected value ("${shown}") to be an instance of Blob.`);
  }
  const [filename] = rest;
  if (value instanceof File && filename === undefined) return [toText(name), value];
  const options = { type: value.type, lastModified: (value as Partial<File>).lastModified };
  return [toText(name), new File([value], filename === undefined ? 'blob' : toText(filename), options)];
}

export let entriesOf: (form: FormData) => FormEntry[];

export class FormData {
  #entries: FormEntry[] = [];

  static {
    entriesOf = (form) => form.#entries;
  }

  constructor(form: undefined = undefined) {
    if (form !== undefined)
      throw new TypeError('FormData constructor: Argument 1 could not be converted to: undefined.');
  }

  append(name: string, value: string | Blob, ...filename: [string?]): void {
    requireArguments(arguments.length, 2, 'FormData.append');
    this.#entries.push(toEntry('FormData.append', name, value, filename));
  }

  delete(name: string): void {
    requireArguments(arguments.length, 1, 'FormData.delete');
    const key = toText(name);
    this.#entries = this.#entries.filter((entry) => entry[0] !== key);
  }

  get(name: string): string | File | null {
    requireArguments(arguments.length, 1, 'FormData.get');
    const key = toText(name);
    return this.#entries.find((entry) => entry[0] === key)?.[1] ?? null;
  }

  getAll(name: string): (string | File)[] {
    requireArguments(arguments.length, 1, 'FormData.getAll');
    const key = toText(name);
    return this.#entries.filter((entry) => entry[0] === key).map((entry) => entry[1]);
  }

  has(name: string): boolean {
    requireArguments(arguments.length, 1, 'FormData.has');
    const key = toText(name);
    return this.#entries.some((entry) => entry[0] === key);
  }

  set(name: string, value: string | Blob, ...filename: [string?]): void {
    requireArguments(arguments.length, 2, 'FormData.set');
    const added = toEntry('FormData.set', name, value, filename);
    const first = this.#entries.findIndex((entry) => entry[0] === added[0]);
    this.#entries = this.#entries.filter((entry) => entry[0] !== added[0]);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, added);
  }
}

definePairIterable(FormData, entriesOf);
defineFetchInterface(FormData, (form) => {
  const shown: Record<string, unknown> = Object.create(null);
  for (const [name, entries] of Map.groupBy(entriesOf(form), (entry) => entry[0])) {
    shown[name] = entries.length === 1 ? entries[0][1] : entries.map((entry) => entry[1]);
  }
  return shown;
});
