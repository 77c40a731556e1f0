// Who listens in the container. The kernel's table is read, since a trial connection would be
// seen by the server.

import { closeSync, openSync, readSync } from 'node:fs';
import { attempt } from './disk.ts';

const listening = '0A';

export interface Listener {
  /** An address at which it can be reached. */
  host: string;
  inode: string;
}

function listeningRows(table: string): string[][] {
  const fd = openSync(table, 'r');
  try {
    const page = Buffer.allocUnsafe(16 << 10);
    let text = '';
    const rows = (): string[][] =>
      text
        .split('\n')
        .slice(1, -1)
        .map((line) => line.trim().split(/\s+/));
    // Listeners come first, and thousands of connections may follow.
    for (let count = 1; count > 0 && (rows().at(-1)?.[3] ?? listening) === listening; ) {
      count = readSync(fd, page);
      text += page.toString('latin1', 0, count);
    }
    return rows().filter((row) => row[3] === listening);
  } finally {
    closeSync(fd);
  }
}

function reachableAt(hex: string): string {
  if (hex.length > 8 && !hex.includes('FFFF')) return /^0+$/.test(hex) ? '::' : '::1';
  const address = Buffer.from(hex.slice(-8), 'hex').reverse().join('.');
  return address === '0.0.0.0' ? '127.0.0.1' : address;
}

export function listeners(port: number): Listener[] {
  const rows = ['/proc/net/tcp', '/proc/net/tcp6'].flatMap((table) => attempt(() => listeningRows(table)) ?? []);
  return rows.flatMap((row) => {
    const [address = '', portHex = ''] = row[1]?.split(':') ?? [];
    if (Number.parseInt(portHex, 16) !== port) return [];
    const host = reachableAt(address);
    // Node's listener on :: takes IPv4 too, and the container may have no ::1.
    return { host: host === '::' ? '127.0.0.1' : host, inode: row[9] ?? '' };
  });
}
