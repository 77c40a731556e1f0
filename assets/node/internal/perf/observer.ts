// The performance timeline and its observers.

import { setImmediate } from '../../timers.ts';
import { invalidArgType, invalidArgValue } from '../errors.ts';
import { unsupported } from '../unsupported.ts';
import { validateFunction, validateObject } from '../validators.ts';
import { checkInternalUse, defineInterface, domException, internalUse, missingArguments } from '../web/interface.ts';
import { type PerformanceEntry, select } from './entries.ts';

/** The marks and measures that have not been cleared. */
export const timeline: { entries: PerformanceEntry[] } = { entries: [] };

const entryTypes = Object.freeze(['dns', 'function', 'gc', 'http', 'http2', 'mark', 'measure', 'net', 'resource']);
/** There are never entries for 'gc', and Node does not promise any. */
const recordedTypes = ['function', 'gc', 'mark', 'measure'];
const observers = new Set<PerformanceObserver>();

export class PerformanceObserverEntryList {
  readonly #entries: PerformanceEntry[];

  constructor(token: unknown, entries: PerformanceEntry[]) {
    checkInternalUse(token);
    this.#entries = entries;
  }

  getEntries(): PerformanceEntry[] {
    return select(this.#entries);
  }

  getEntriesByType(type: string): PerformanceEntry[] {
    return select(this.#entries, undefined, `${type}`);
  }

  getEntriesByName(name: string, type?: string): PerformanceEntry[] {
    return select(this.#entries, `${name}`, type ?? undefined);
  }
}

type Callback = (list: PerformanceObserverEntryList, observer: PerformanceObserver) => void;

/** Tells the observers of a new entry. */
export let announce: (entry: PerformanceEntry) => void;

export class PerformanceObserver {
  readonly #callback: Callback;
  readonly #types = new Set<string>();
  #style: 'single' | 'multiple' | undefined;
  #pending: PerformanceEntry[] = [];

  static {
    announce = (entry) => {
      for (const observer of observers) if (observer.#types.has(entry.entryType)) observer.#enqueue(entry);
    };
  }

  static get supportedEntryTypes(): readonly string[] {
    return entryTypes;
  }

  constructor(callback: Callback) {
    validateFunction(callback, 'callback');
    this.#callback = callback;
  }

  observe(options: { entryTypes?: string[]; type?: string; buffered?: boolean } = {}): void {
    validateObject(options, 'options');
    const { entryTypes: several, type, buffered } = options;
    if (several === undefined && type === undefined) throw missingArguments('options.entryTypes', 'options.type');
    if (several !== undefined && type !== undefined) {
      throw invalidArgValue('options.entryTypes', several, 'options.entryTypes can not set with options.type together');
    }
    if (several !== undefined && !Array.isArray(several))
      throw invalidArgType('options.entryTypes', 'string[]', several);
    const style = several === undefined ? 'single' : 'multiple';
    if ((this.#style ?? style) !== style) {
      const wanted = style === 'single' ? 'single observation' : 'multiple observations';
      throw domException(`PerformanceObserver can not change to ${wanted}`, 'InvalidModificationError');
    }
    this.#style = style;
    if (several !== undefined) this.#types.clear();
    for (const name of several ?? [type as string]) {
      if (recordedTypes.includes(name)) this.#types.add(name);
      else if (entryTypes.includes(name)) unsupported(`PerformanceObserver for entries of type '${name}'`);
    }
    observers.add(this);
    if (buffered && type !== undefined)
      for (const entry of select(timeline.entries, undefined, type)) this.#enqueue(entry);
  }

  disconnect(): void {
    observers.delete(this);
    this.#types.clear();
    this.#style = undefined;
    this.#pending = [];
  }

  takeRecords(): PerformanceEntry[] {
    return this.#pending.splice(0);
  }

  #enqueue(entry: PerformanceEntry): void {
    if (this.#pending.push(entry) > 1) return;
    setImmediate(() => {
      if (this.#pending.length > 0)
        this.#callback(new PerformanceObserverEntryList(internalUse, this.takeRecords()), this);
    });
  }
}

defineInterface(PerformanceObserver);
defineInterface(PerformanceObserverEntryList, (list) => list.getEntries());
