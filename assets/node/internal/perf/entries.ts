// The entries of the performance timeline.

import { now } from '../clock.ts';
import { nodeError } from '../errors.ts';
import { validateNumber, validateObject } from '../validators.ts';
import { structuredClone } from '../web/clone.ts';
import { checkInternalUse, defineInterface, internalUse, missingArguments } from '../web/interface.ts';

interface Fields {
  name: string;
  entryType: string;
  startTime: number;
  duration: number;
  detail?: unknown;
}

export function checkTimestamp(time: number): number {
  if (time < 0) throw nodeError(TypeError, 'ERR_PERFORMANCE_INVALID_TIMESTAMP', `${time} is not a valid timestamp`);
  return time;
}

export class PerformanceEntry {
  readonly #fields: Fields;

  constructor(token: unknown, fields: Fields) {
    checkInternalUse(token);
    this.#fields = fields;
  }

  get name(): string {
    return this.#fields.name;
  }

  get entryType(): string {
    return this.#fields.entryType;
  }

  get startTime(): number {
    return this.#fields.startTime;
  }

  get duration(): number {
    return this.#fields.duration;
  }

  get detail(): unknown {
    return this.#fields.detail;
  }

  toJSON(): Fields {
    return { ...this.#fields };
  }
}

export interface MarkOptions {
  startTime?: number;
  detail?: unknown;
}

export class PerformanceMark extends PerformanceEntry {
  constructor(...args: [name: unknown, options?: MarkOptions | null]) {
    if ((args as unknown[]).length === 0) throw missingArguments('name');
    const options = args[1] ?? {};
    validateObject(options, 'options');
    const startTime = options.startTime ?? now();
    validateNumber(startTime, 'startTime');
    const detail = structuredClone(options.detail ?? null);
    super(internalUse, {
      name: `${args[0]}`,
      entryType: 'mark',
      startTime: checkTimestamp(startTime),
      duration: 0,
      detail,
    });
  }
}

export class PerformanceMeasure extends PerformanceEntry {}

/** The timing of one call of a function that timerify has wrapped. */
export class PerformanceNodeEntry extends PerformanceEntry {}

defineInterface(PerformanceEntry, (entry) => entry.toJSON());
defineInterface(PerformanceMark);
defineInterface(PerformanceMeasure);

/** The entries with that name and type, where given, in order of time. */
export function select(entries: readonly PerformanceEntry[], name?: string, type?: string): PerformanceEntry[] {
  return entries
    .filter((entry) => (name === undefined || entry.name === name) && (type === undefined || entry.entryType === type))
    .sort((a, b) => a.startTime - b.startTime);
}
