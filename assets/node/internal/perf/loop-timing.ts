// How the event loop has spent its time: performance.nodeTiming and performance.eventLoopUtilization.

import { now } from '../clock.ts';
import { loopTimes } from '../loop.ts';
import { customInspect } from '../inspect/options.ts';
import type { Inspect } from '../url/web-idl.ts';

interface Utilization {
  idle: number;
  active: number;
  utilization: number;
}

const utilizationOf = (idle: number, active: number): Utilization => ({
  idle,
  active,
  utilization: active / (idle + active),
});

/** With one earlier result it covers the time since then, and with two the time between them. */
export function eventLoopUtilization(first?: Utilization, second?: Utilization): Utilization {
  const { start, idle } = loopTimes;
  if (start < 0) return { idle: 0, active: 0, utilization: 0 };
  if (first && second) return utilizationOf(first.idle - second.idle, first.active - second.active);
  return utilizationOf(idle - (first?.idle ?? 0), now() - start - idle - (first?.active ?? 0));
}

class PerformanceNodeTiming {
  readonly name = 'node';
  readonly entryType = 'node';
  readonly startTime = 0;
  // A job starts from a snapshot, so the steps of starting take no time.
  readonly nodeStart = 0;
  readonly v8Start = 0;
  readonly bootstrapComplete = 0;
  readonly environment = 0;

  constructor() {
    const changing = {
      duration: now,
      loopStart: () => loopTimes.start,
      loopExit: () => loopTimes.exit,
      idleTime: () => loopTimes.idle,
    };
    for (const [name, get] of Object.entries(changing)) Object.defineProperty(this, name, { get, enumerable: true });
  }

  toJSON(): object {
    return { ...this };
  }

  [customInspect](_: number, options: object, inspect: Inspect): string {
    return `PerformanceNodeTiming ${inspect(this.toJSON(), options)}`;
  }
}

export const nodeTiming = new PerformanceNodeTiming();
