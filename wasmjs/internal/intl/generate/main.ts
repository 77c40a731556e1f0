// Generates ../tables/tables.bin, the locale data behind Intl, and ../tables/tables.sum, by which a Go test tells that
// the data is current. Run it with `go generate ./wasmjs/internal/intl/tables`. With --check it writes nothing,
// and fails if the data differs from what it would write.

import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { calendarFiles } from './calendars.ts';
import { collationFiles } from './collation.ts';
import { formatFiles } from './formats.ts';
import { localeFiles } from './locales.ts';
import { nameFiles } from './names.ts';
import { segmentFiles } from './segments.ts';
import type { Files } from './table.ts';
import { zoneFiles } from './zones.ts';

process.chdir(new URL('../tables', import.meta.url).pathname);

/** Returns the compressed members of the present archive, by name. */
function readArchive() {
  const members = new Map<string, Buffer>();
  if (!existsSync('tables.bin')) return members;
  const archive = readFileSync('tables.bin');
  let start = archive.indexOf('\n') + 1;
  for (const [, name, size] of archive.toString('utf8', 0, start).matchAll(/(\S+) (\d+)/g)) {
    members.set(name, archive.subarray(start, start + Number(size)));
    start += Number(size);
  }
  return members;
}

function writeArchive(members: [name: string, data: Buffer][]) {
  const index = members.map(([name, data]) => `${name} ${data.length}`).join(' ');
  writeFileSync('tables.bin', Buffer.concat([Buffer.from(`${index}\n`), ...members.map(([, data]) => data)]));
  const sources = readdirSync('../generate').filter((name) => /\.(ts|json)$/.test(name));
  const paths = [...sources.sort().map((name) => `../generate/${name}`), 'tables.bin'];
  const sumLine = (path: string) => `${createHash('sha256').update(readFileSync(path)).digest('hex')}  ${path}\n`;
  writeFileSync('tables.sum', paths.map(sumLine).join(''));
}

const generators: (() => Files)[] = [
  localeFiles,
  formatFiles,
  nameFiles,
  zoneFiles,
  calendarFiles,
  collationFiles,
  segmentFiles,
];
const files = new Map(generators.flatMap((generate) => Object.entries(generate())));

// Compressing is slow, and its output can change with Node's release, so a member whose contents are right is kept.
const present = readArchive();

/** Returns a member of the present archive, unless it is out of date. */
function current(name: string) {
  const [member, file] = [present.get(name), files.get(name)];
  return member && file !== undefined && brotliDecompressSync(member).equals(Buffer.from(file)) ? member : undefined;
}

if (process.argv.includes('--check')) {
  const stale = [...new Set([...files.keys(), ...present.keys()])].filter((name) => !current(name));
  if (stale.length > 0) {
    console.error(`tables.bin is out of date in ${stale.join(', ')}: run go generate ./wasmjs/internal/intl/tables`);
    process.exitCode = 1;
  }
} else {
  writeArchive([...files].map(([name, file]) => [name, current(name) ?? brotliCompressSync(file)]));
}
