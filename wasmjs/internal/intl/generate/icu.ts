// Reads the ICU data that the running Node uses. It is CLDR in compiled form, and has what the cldr-json packages
// lack or flatten: collation, time zone rules, and the inheritance of calendars and numbering systems.

import { readFileSync } from 'node:fs';
import manifest from './package.json' with { type: 'json' };
import { required } from './required.ts';

if (process.versions.icu !== manifest.config.icu) {
  throw new Error(`this Node has ICU ${process.versions.icu}, and package.json asks for ${manifest.config.icu}`);
}

/** Returns the part of an ICU data item that follows its header. */
export const afterHeader = (item: Buffer) => item.subarray(item.readUInt16LE(0));

const cString = (bytes: Buffer, start: number) => bytes.toString('latin1', start, bytes.indexOf(0, start));

/** Lists the items of the data package, which is linked into a shared library or into Node itself. */
function readPackage() {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const path = sharedObjects.find((name) => name.includes('libicudata'));
  const file = readFileSync(path ?? process.execPath);
  const signature = Buffer.from('\xda\x27\x14\0\0\0\0\0\x02\0CmnD', 'latin1');
  const contents = afterHeader(file.subarray(file.indexOf(signature) - 2));
  const items = new Map<string, Buffer>();
  for (let i = 0; i < contents.readUInt32LE(0); i++) {
    const name = cString(contents, contents.readUInt32LE(4 + 8 * i));
    items.set(name.slice(name.indexOf('/') + 1), contents.subarray(contents.readUInt32LE(8 + 8 * i)));
  }
  return items;
}

const items = readPackage();

export const item = (name: string) => required(items.get(name), `ICU's ${name}`);

/** A resource that stands for the one at another path. */
export class Alias {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }
}

const times = <T>(count: number, read: (i: number) => T) => Array.from({ length: count }, (_, i) => read(i));

/** Decodes one resource bundle (format "ResB", version 3) into plain values. */
class Bundle {
  readonly bytes: Buffer;
  readonly keysStart: number;
  readonly keysEnd: number;
  readonly units: Buffer;
  readonly pool: Bundle;
  readonly pooled: number;
  readonly pooled16: number;

  constructor(name: string) {
    const bytes = afterHeader(item(name));
    const index = (i: number) => bytes.readUInt32LE(4 + 4 * i);
    const attributes = index(5);
    this.bytes = bytes;
    this.keysStart = 4 + 4 * (index(0) & 0xff);
    this.keysEnd = 4 * index(1) > this.keysStart ? 4 * index(1) : 0;
    this.units = bytes.subarray(4 * index(1));
    // The bundles of a folder share a pool of keys and strings. One that has no pool never refers to it.
    this.pool = attributes & 4 ? new Bundle(name.replace(/[^/]+$/, 'pool.res')) : this;
    this.pooled = (index(0) >>> 8) | ((attributes & 0xf000) << 12);
    this.pooled16 = attributes >>> 16;
  }

  unit = (i: number) => this.units.readUInt16LE(2 * i);
  poolKey = (offset: number): string => cString(this.pool.bytes, this.pool.keysStart + offset);
  key16 = (offset: number): string =>
    offset < this.keysEnd ? cString(this.bytes, offset) : this.poolKey(offset - this.keysEnd);
  key32 = (offset: number): string => (offset >= 0 ? cString(this.bytes, offset) : this.poolKey(offset & 0x7fffffff));
  string16 = (offset: number): string =>
    this.string(offset < this.pooled16 ? offset : offset - this.pooled16 + this.pooled);
  string = (offset: number): string =>
    offset < this.pooled ? this.pool.ownString(offset) : this.ownString(offset - this.pooled);

  ownString(offset: number) {
    const first = this.unit(offset);
    let [start, length] = [offset, 0];
    if (first < 0xdc00 || first > 0xdfff) while (this.unit(start + length) !== 0) length++;
    else if (first < 0xdfef) [start, length] = [offset + 1, first & 0x3ff];
    else [start, length] = [offset + 2, ((first - 0xdfef) << 16) | this.unit(offset + 1)];
    return this.units.toString('utf16le', 2 * start, 2 * (start + length));
  }

  value(resource: number): unknown {
    const { bytes } = this;
    const [type, offset] = [resource >>> 28, resource & 0xfffffff];
    const word = (i: number) => bytes.readInt32LE(4 * (offset + i));
    const half = (i: number) => bytes.readUInt16LE(4 * offset + 2 * i);
    const size = () => (offset === 0 ? 0 : word(0));
    const payload = (length: number) => bytes.subarray(4 * offset + 4, 4 * offset + 4 + length);
    const table = (count: number, entry: (i: number) => [string, unknown]) => Object.fromEntries(times(count, entry));
    switch (type) {
      case 0:
        return payload(2 * size()).toString('utf16le');
      case 1:
        return payload(size());
      case 2: {
        const count = offset === 0 ? 0 : half(0);
        return table(count, (i) => [this.key16(half(1 + i)), this.value(word(((count + 2) >> 1) + i))]);
      }
      case 3:
        return new Alias(payload(2 * size()).toString('utf16le'));
      case 4:
        return table(size(), (i) => [this.key32(word(1 + i)), this.value(word(1 + size() + i))]);
      case 5: {
        const count = this.unit(offset);
        const field = (i: number) => this.unit(offset + 1 + i);
        return table(count, (i) => [this.key16(field(i)), this.string16(field(count + i))]);
      }
      case 6:
        return this.string(offset);
      case 7:
        return (resource << 4) >> 4;
      case 8:
        return times(size(), (i) => this.value(word(1 + i)));
      case 9:
        return times(this.unit(offset), (i) => this.string16(this.unit(offset + 1 + i)));
      case 14:
        return times(size(), (i) => word(1 + i));
      default:
        throw new Error(`unknown resource type ${type}`);
    }
  }
}

const bundles = new Map<string, unknown>();

/** Returns a bundle such as "de-AT" or "coll/sv", without what it inherits. The caller states its shape. */
export function bundle<Shape>(name: string) {
  const file = `${name.replaceAll('-', '_')}.res`;
  if (!bundles.has(file) && items.has(file)) {
    const decoder = new Bundle(file);
    bundles.set(file, decoder.value(decoder.bytes.readUInt32LE(0)));
  }
  return bundles.get(file) as Shape | undefined;
}

/** Lists the locales that have a bundle in a folder, which is empty or such as "coll/". */
export function localesIn(folder: string) {
  const pattern = new RegExp(`^${folder}(root|[a-z]{2,3}(?:_[A-Z\\d]\\w+)*)\\.res$`);
  return [...items.keys()].flatMap((name) => pattern.exec(name)?.[1].replaceAll('_', '-') ?? []);
}

/** Returns the locale from which another inherits. The root has none. */
export function parentOf(locale: string, folder = '') {
  if (locale === 'root') return undefined;
  const own = bundle<{ '%%ALIAS'?: string; '%%Parent'?: string }>(folder + locale);
  const parent = own?.['%%ALIAS'] ?? own?.['%%Parent'];
  return parent?.replaceAll('_', '-') ?? (locale.includes('-') ? locale.replace(/-[^-]+$/, '') : 'root');
}

/** Returns the first value that `read` finds in the bundles of a locale and its ancestors. */
export function inherited<Shape, Value>(
  folder: string,
  locale: string | undefined,
  read: (data: Shape) => Value | undefined,
): Value | undefined {
  if (!locale) return undefined;
  const data = bundle<Shape>(folder + locale);
  return (data ? read(data) : undefined) ?? inherited(folder, parentOf(locale, folder), read);
}
