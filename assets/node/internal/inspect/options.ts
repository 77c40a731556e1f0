// The options of util.inspect and their defaults.

import type { Stylize } from './colors.ts';

export interface Settings {
  showHidden: boolean;
  depth: number | null;
  colors: boolean;
  customInspect: boolean;
  showProxy: boolean;
  maxArrayLength: number | null;
  maxStringLength: number | null;
  breakLength: number;
  compact: number | boolean;
  sorted: boolean | ((a: string, b: string) => number);
  getters: boolean | 'get' | 'set';
  numericSeparator: boolean;
}

export type InspectOptions = Partial<Settings> & { stylize?: Stylize };

/** What a custom inspection function is given. */
export type CustomInspectOptions = Settings & { stylize: Stylize };

/** The settings of one call, with every "no limit" as Infinity. */
export interface Resolved extends CustomInspectOptions {
  maxArrayLength: number;
  maxStringLength: number;
}

export const customInspect: unique symbol = Symbol.for('nodejs.util.inspect.custom');

export const defaultOptions: Settings = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});
