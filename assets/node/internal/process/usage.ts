// The process's clocks, and its figures for memory and CPU time.

import { now } from '../clock.ts';
import { invalidArgType, outOfRange } from '../errors.ts';
import { hostSync } from '../host.ts';

const measureMemory = hostSync<[], [total: number, used: number]>('process.memory');

/** Node counts from an arbitrary moment, and never from zero. */
const nanoseconds = (): number => Math.round(now() * 1e6) + 1e12;

export function hrtime(earlier?: [number, number]): [number, number] {
  if (earlier !== undefined && !Array.isArray(earlier)) throw invalidArgType('time', 'an instance of Array', earlier);
  if (earlier !== undefined && earlier.length !== 2) throw outOfRange('time', '2', earlier.length);
  const elapsed = nanoseconds() - (earlier === undefined ? 0 : earlier[0] * 1e9 + earlier[1]);
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = (): bigint => BigInt(nanoseconds());

export const uptime = (): number => now() / 1000;

export function memoryUsage(): Record<string, number> {
  const [total, used] = measureMemory();
  return { rss: total, heapTotal: total, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = (): number => measureMemory()[0];

export function cpuUsage(earlier?: { user: number }): { user: number; system: number } {
  return { user: Math.round(now() * 1000) - (earlier?.user ?? 0), system: 0 };
}

/** A job has no page faults, block reads or context switches of its own. */
export function resourceUsage(): Record<string, number> {
  const events = `sharedMemorySize unsharedDataSize unsharedStackSize minorPageFault majorPageFault swappedOut fsRead
    fsWrite ipcSent ipcReceived signalsCount voluntaryContextSwitches involuntaryContextSwitches`.split(/\s+/);
  const { user, system } = cpuUsage();
  const measured = { userCPUTime: user, systemCPUTime: system, maxRSS: Math.round(memoryUsage.rss() / 1024) };
  return { ...measured, ...Object.fromEntries(events.map((name) => [name, 0])) };
}
