// A fixed, small Linux machine. Nothing here comes from the host.

import { Buffer } from './buffer.ts';
import { hostSync } from './internal/host.ts';
import { dlopen, errno, priority, signals, table } from './internal/os/constants.ts';
import { unsupportedFunction } from './internal/unsupported.ts';
import process from './process.ts';

const memoryLimit = hostSync<[], number>('os.memoryLimit');
const cores = hostSync<[], number>('process.cores');
const home = '/home/sandbox';
/** The machine's uptime is that of the process, plus a short boot time. */
const uptime = (): number => Math.round(process.uptime() * 100 + 100) / 100;

function tmpdir(): string {
  const folder = process.env.TMPDIR || process.env.TMP || process.env.TEMP || '/tmp';
  return folder.length > 1 && folder.endsWith('/') ? folder.slice(0, -1) : folder;
}

function userInfo(options?: { encoding?: string }): object {
  const text = (value: string): string | Buffer => (options?.encoding === 'buffer' ? Buffer.from(value) : value);
  const id = process.getuid();
  return table({ uid: id, gid: id, username: text('sandbox'), homedir: text(home), shell: text('/bin/sh') });
}

function networkInterfaces(): object {
  const link = { mac: '00:00:00:00:00:00', internal: true };
  return { lo: [{ address: '127.0.0.1', netmask: '255.0.0.0', family: 'IPv4', ...link, cidr: '127.0.0.1/8' }] };
}

function cpus(): object[] {
  const times = { user: Math.round(process.uptime() * 1000), nice: 0, sys: 0, idle: 1000, irq: 0 };
  return Array.from({ length: cores() }, () => ({ model: 'Virtual CPU', speed: 0, times: { ...times } }));
}

const facts = {
  arch: (): string => process.arch,
  availableParallelism: (): number => cores(),
  endianness: (): string => 'LE',
  freemem: (): number => Math.max(memoryLimit() - process.memoryUsage().rss, 0),
  homedir: (): string => process.env.HOME ?? home,
  hostname: (): string => 'sandbox',
  machine: (): string => 'x86_64',
  platform: (): string => 'linux',
  release: (): string => '6.1.0',
  tmpdir,
  totalmem: (): number => memoryLimit(),
  type: (): string => 'Linux',
  uptime,
  version: (): string => '#1 SMP',
};

// In Node `${os.hostname}` gives the value, without a call.
for (const fact of Object.values(facts)) Object.assign(fact, { [Symbol.toPrimitive]: () => fact() });

export default {
  ...facts,
  cpus,
  getPriority: (): number => 0,
  loadavg: (): number[] => [0, 0, 0],
  networkInterfaces,
  setPriority: unsupportedFunction('os.setPriority'),
  userInfo,
  constants: table({ UV_UDP_REUSEADDR: 4, dlopen, errno, signals: Object.freeze(signals), priority }),
  EOL: '\n',
  devNull: '/dev/null',
};
