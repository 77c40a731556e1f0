// Generates ../tables/tables.bin, the locale data behind Intl, and ../tables/tables.sum, by which a Go test tells that
// the data is current. Run it with `go generate ./wasmjs/internal/intl/tables`. With --check it writes nothing,
// and fails if the data differs from what it would write.

import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { calendarFiles } from './calendars.js';
import { collationFiles } from './collation.js';
import { formatFiles } from './formats.js';
import { localeFiles } from './locales.js';
import { nameFiles } from './names.js';
import { segmentFiles } from './segments.js';
import { zoneFiles } from './zones.js';

process.chdir(new URL('../tables', import.meta.url).pathname);

/** Returns the compressed members of the present archive, by name. */
function readArchive() {
  const members = new Map();
  if (!existsSync('tables.bin')) return members;
  const archive = readFileSync('tables.bin');
  let start = archive.indexOf('\n') + 1;
  for (const [, name, size] of archive.toString('utf8', 0, start).matchAll(/(\S+) (\d+)/g)) {
    members.set(name, archive.subarray(start, start + Number(size)));
    start += Number(size);
  }
  return members;
}

function writeArchive(members) {
  const index = members.map(([name, data]) => `${name} ${data.length}`).join(' ');
  writeFileSync('tables.bin', Buffer.concat([Buffer.from(`${index}\n`), ...members.map(([, data]) => data)]));
  const sources = readdirSync('../generate').filter((name) => /\.js(on)?$/.test(name));
  const paths = [...sources.sort().map((name) => `../generate/${name}`), 'tables.bin'];
  const sumLine = (path) => `${createHash('sha256').update(readFileSync(path)).digest('hex')}  ${path}\n`;
  writeFileSync('tables.sum', paths.map(sumLine).join(''));
}

const generators = [localeFiles, formatFiles, nameFiles, zoneFiles, calendarFiles, collationFiles, segmentFiles];
const files = new Map(generators.flatMap((generate) => Object.entries(generate())));

// Compressing is slow, and its output can change with Node's release, so a member whose contents are right is kept.
const present = readArchive();
const isCurrent = (name) =>
  present.has(name) && files.has(name) && brotliDecompressSync(present.get(name)).equals(Buffer.from(files.get(name)));

if (process.argv.includes('--check')) {
  const stale = [...new Set([...files.keys(), ...present.keys()])].filter((name) => !isCurrent(name));
  if (stale.length > 0) {
    console.error(`tables.bin is out of date in ${stale.join(', ')}: run go generate ./wasmjs/internal/intl/tables`);
    process.exitCode = 1;
  }
} else {
  const compressed = (name) => (isCurrent(name) ? present.get(name) : brotliCompressSync(files.get(name)));
  writeArchive([...files.keys()].map((name) => [name, compressed(name)]));
}
