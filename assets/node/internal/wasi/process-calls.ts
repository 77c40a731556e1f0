// These are the system calls for arguments, clocks, waiting and randomness.

import { Buffer } from '../../buffer.ts';
import { now } from '../clock.ts';
import { hostSync } from '../host.ts';
import { randomFillSync } from '../crypto/random.ts';
import { unsupported } from '../unsupported.ts';
import { type Descriptors, rights } from './descriptors.ts';
import { errnoOf, fail } from './errno.ts';
import type { ModuleMemory } from './memory.ts';

const sleep = hostSync<[milliseconds: number], void>('process.sleep');

/** The clocks of processor time run with the monotonic one, as a job has one thread. */
function nanoseconds(clock: number): bigint {
  const [realtime, lastClock] = [0, 3];
  if (clock > lastClock) fail('EINVAL');
  return clock === realtime ? BigInt(Date.now()) * 1_000_000n : BigInt(Math.round(now() * 1e6));
}

interface PolledEvent {
  userData: bigint;
  type: number;
  error: number;
  /** This is how long a clock's event is still away, in milliseconds. Files are always ready. */
  wait: number;
}

function readSubscription(fields: DataView, open: Descriptors): PolledEvent {
  const [clock, lastType, absolute] = [0, 2, 1];
  const event = { userData: fields.getBigUint64(0, true), type: fields.getUint8(8), error: 0, wait: 0 };
  const subject = fields.getUint32(16, true);
  if (event.type > lastType) fail('EINVAL');
  if (event.type === clock) {
    const start = fields.getUint16(40, true) & absolute ? nanoseconds(subject) : 0n;
    return { ...event, wait: Math.max(0, Number(fields.getBigUint64(24, true) - start) / 1e6) };
  }
  try {
    open.get(subject, rights.poll);
  } catch (thrown) {
    event.error = errnoOf(thrown);
  }
  return event;
}

export function processCalls(open: Descriptors, memory: () => ModuleMemory, args: string[], environment: string[]) {
  const encode = (list: string[]) => list.map((text) => Buffer.from(`${text}\0`));
  const sizesOf = (list: string[]) => (count: number, size: number) => {
    memory().setSize(count, list.length);
    memory().setSize(size, Buffer.concat(encode(list)).length);
  };
  const copyOf = (list: string[]) => (pointers: number, texts: number) => {
    let address = texts;
    for (const [index, bytes] of encode(list).entries()) {
      memory().setSize(pointers + 4 * index, address);
      memory().bytes(address, bytes.length).set(bytes);
      address += bytes.length;
    }
  };
  const notSocket = (fd: number): never => fail(open.get(fd) && 'ENOTSOCK');
  return {
    args_get: copyOf(args),
    args_sizes_get: sizesOf(args),
    clock_res_get: (clock: number, result: number): void => memory().set64(result, clock > 3 ? fail('EINVAL') : 1),
    clock_time_get: (clock: number, _precision: bigint, result: number) => memory().set64(result, nanoseconds(clock)),
    environ_get: copyOf(environment),
    environ_sizes_get: sizesOf(environment),
    poll_oneoff(subscriptions: number, results: number, count: number, resultCount: number): void {
      const [subscriptionSize, eventSize] = [48, 32];
      if (count === 0) fail('EINVAL');
      memory().bytes(subscriptions, subscriptionSize * count);
      const events = Array.from({ length: count }, (_, index) =>
        readSubscription(memory().fields(subscriptions + subscriptionSize * index, subscriptionSize), open),
      );
      const wait = events.reduce((least, event) => Math.min(least, event.wait), Number.POSITIVE_INFINITY);
      if (wait > 0) sleep(wait);
      const due = events.filter((event) => event.wait === wait);
      memory()
        .bytes(results, eventSize * due.length)
        .fill(0);
      for (const [index, { userData, error, type }] of due.entries()) {
        memory().set64(results + eventSize * index, userData);
        memory().setSize(results + eventSize * index + 8, error | (type << 16));
      }
      memory().setSize(resultCount, due.length);
    },
    proc_raise: (_signal: number): void => unsupported('raising a signal through node:wasi'),
    random_get: (address: number, length: number): void => void randomFillSync(memory().bytes(address, length)),
    sched_yield(): void {},
    sock_accept: notSocket,
    sock_recv: notSocket,
    sock_send: notSocket,
    sock_shutdown: notSocket,
  };
}
