// The global `performance` object.

import { now } from '../clock.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { unsupported } from '../unsupported.ts';
import { validateFunction, validateString } from '../validators.ts';
import { structuredClone } from '../web/clone.ts';
import { EventTarget } from '../web/event-target.ts';
import { checkInternalUse, defineInterface, domException, internalUse } from '../web/interface.ts';
import {
  checkTimestamp,
  type MarkOptions,
  type PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceNodeEntry,
  select,
} from './entries.ts';
import { nanoseconds, RecordableHistogram } from './histogram.ts';
import { eventLoopUtilization, nodeTiming } from './loop-timing.ts';
import { announce, timeline } from './observer.ts';
import { PerformanceResourceTiming, type TimingInfo } from './resource-timing.ts';

type Moment = string | number;

interface MeasureOptions {
  start?: Moment;
  end?: Moment;
  duration?: number;
  detail?: unknown;
}

/** The time of the latest mark of each name. */
const markTimes = new Map<string, number>();
let timeOrigin: number | undefined;
let mostResourceEntries = 250;

function timeOf(moment: Moment): number {
  if (typeof moment === 'number') return checkTimestamp(moment);
  const time = markTimes.get(`${moment}`);
  if (time === undefined) throw domException(`The "${moment}" performance mark has not been set`, 'SyntaxError');
  return time;
}

function span({ start, end, duration }: MeasureOptions, endMark: Moment | undefined): [start: number, end: number] {
  const invalid = (message: string): Error => nodeError(TypeError, 'ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS', message);
  if (start !== undefined && end !== undefined && duration !== undefined) {
    throw invalid('Must not have options.start, options.end, and options.duration specified');
  }
  if (endMark !== undefined && (start !== undefined || end !== undefined))
    throw invalid('endMark must not be specified');
  if (start !== undefined) {
    const from = timeOf(start);
    return [from, end !== undefined ? timeOf(end) : duration !== undefined ? from + timeOf(duration) : now()];
  }
  const to = timeOf(end ?? endMark ?? now());
  return [end !== undefined && duration !== undefined ? to - timeOf(duration) : 0, to];
}

function record<Entry extends PerformanceEntry>(entry: Entry): Entry {
  timeline.entries.push(entry);
  announce(entry);
  return entry;
}

function clear(type: string, name: unknown): void {
  timeline.entries = timeline.entries.filter(
    (entry) => entry.entryType !== type || (name !== undefined && entry.name !== `${name}`),
  );
}

export function timerify(fn: unknown, { histogram }: { histogram?: RecordableHistogram } = {}): unknown {
  validateFunction(fn, 'fn');
  if (histogram !== undefined && !(histogram instanceof RecordableHistogram)) {
    throw invalidArgType('options.histogram', 'an instance of RecordableHistogram', histogram);
  }
  const { name, length } = fn;
  const target = fn;
  function timerified(this: unknown, ...args: unknown[]): unknown {
    const startTime = now();
    const finish = (): void => {
      const duration = now() - startTime;
      histogram?.record(nanoseconds(duration));
      const fields = { name, entryType: 'function', startTime, duration, detail: args };
      announce(Object.assign(new PerformanceNodeEntry(internalUse, fields), args));
    };
    const result = new.target ? Reflect.construct(target, args) : target.apply(this, args);
    if (!new.target && typeof result?.finally === 'function') return result.finally(finish);
    finish();
    return result;
  }
  return Object.defineProperties(timerified, { name: { value: `timerified ${name}` }, length: { value: length } });
}

export class Performance extends EventTarget {
  constructor(token: unknown) {
    checkInternalUse(token);
    super();
  }

  clearMarks(name?: string): void {
    if (name === undefined) markTimes.clear();
    else markTimes.delete(`${name}`);
    clear('mark', name);
  }

  clearMeasures(name?: string): void {
    clear('measure', name);
  }

  clearResourceTimings(name?: string): void {
    clear('resource', name);
  }

  getEntries(): PerformanceEntry[] {
    return select(timeline.entries);
  }

  getEntriesByName(name: string, type?: string): PerformanceEntry[] {
    return select(timeline.entries, `${name}`, type);
  }

  getEntriesByType(type: string): PerformanceEntry[] {
    const entries = select(timeline.entries, undefined, `${type}`);
    // Node's own fetch would have added some.
    if (type === 'resource' && entries.length === 0) unsupported('the timings of resources in perf_hooks');
    return entries;
  }

  mark(...args: [name: string, options?: MarkOptions]): PerformanceMark {
    const mark = new PerformanceMark(...args);
    markTimes.set(mark.name, mark.startTime);
    return record(mark);
  }

  measure(name: string, startOrOptions?: string | MeasureOptions | null, endMark?: Moment): PerformanceMeasure {
    validateString(name, 'name');
    const options: MeasureOptions =
      typeof startOrOptions === 'string' ? { start: startOrOptions, end: endMark } : (startOrOptions ?? {});
    const [startTime, end] = span(options, typeof startOrOptions === 'string' ? undefined : endMark);
    const detail = structuredClone(options.detail ?? null);
    return record(
      new PerformanceMeasure(internalUse, { name, entryType: 'measure', startTime, duration: end - startTime, detail }),
    );
  }

  markResourceTiming(
    timing: TimingInfo,
    url: string,
    initiatorType: string,
    _global: unknown,
    cacheMode: string,
    _body: unknown,
    responseStatus: number,
    deliveryType = '',
  ): PerformanceResourceTiming {
    const request = { timing, url, initiatorType, cacheMode, responseStatus, deliveryType };
    const entry = new PerformanceResourceTiming(internalUse, request);
    if (select(timeline.entries, undefined, 'resource').length < mostResourceEntries) timeline.entries.push(entry);
    return entry;
  }

  setResourceTimingBufferSize(size: number): void {
    mostResourceEntries = size;
  }

  now(): number {
    return now();
  }

  get timeOrigin(): number {
    timeOrigin ??= Date.now() - now();
    return timeOrigin;
  }

  toJSON(): object {
    return { nodeTiming, timeOrigin: this.timeOrigin, eventLoopUtilization: eventLoopUtilization() };
  }
}

defineInterface(Performance, (self) => ({ nodeTiming, timeOrigin: self.timeOrigin }));

Object.assign(Performance.prototype, { eventLoopUtilization, timerify, nodeTiming });

export const performance = new Performance(internalUse);
