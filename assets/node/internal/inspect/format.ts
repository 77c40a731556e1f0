// util.format: printf-like substitution, then the remaining arguments.

import { inspect } from './inspect.ts';
import { builtInClasses, ownConstructor } from './names.ts';
import { defaultOptions, type InspectOptions } from './options.ts';
import { numberText } from './primitives.ts';
import { natives } from '../natives.ts';

/** Whether a script has defined this object's conversion to a string. */
function hasOwnConversion(value: object): boolean {
  let holder: object | null = value;
  while (natives.classOf(holder) === 'Proxy') holder = natives.proxyDetails(holder as object)[0];
  for (const start = holder; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const owns = (key: PropertyKey): boolean =>
      Object.hasOwn(holder as object, key) && typeof Reflect.get(value, key) === 'function';
    if (owns('toString') || owns(Symbol.toPrimitive)) {
      return holder === start || !builtInClasses.has(ownConstructor(holder)?.name ?? '');
    }
  }
  return false;
}

function asJSON(value: unknown): string {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && /circular/i.test(error.message)) return '[Circular]';
    throw error;
  }
}

function asNumber(value: unknown, convert: (text: string) => number, options: InspectOptions | undefined): string {
  const separators = options?.numericSeparator ?? defaultOptions.numericSeparator;
  if (typeof value === 'symbol') return 'NaN';
  const keepsBigInt = typeof value === 'bigint' && convert !== Number.parseFloat;
  return numberText(keepsBigInt ? value : convert(value as string), separators);
}

function asString(value: unknown, options: InspectOptions | undefined): string {
  if (typeof value === 'number' || typeof value === 'bigint') return asNumber(value, Number, options);
  if (typeof value !== 'object' || value === null || hasOwnConversion(value)) return String(value);
  return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
}

function substitute(letter: string, value: unknown, options: InspectOptions | undefined): string {
  switch (letter) {
    case 's':
      return asString(value, options);
    case 'd':
      return asNumber(value, Number, options);
    case 'i':
      return asNumber(value, Number.parseInt, options);
    case 'f':
      return asNumber(value, Number.parseFloat, options);
    case 'j':
      return asJSON(value);
    case 'o':
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case 'O':
      return inspect(value, options);
    default:
      return ''; // %c takes CSS, which a terminal cannot use.
  }
}

/** Works like format, for arguments that are already in an array. */
export function formatList(args: readonly unknown[], options?: InspectOptions): string {
  const first = args[0];
  let text = '';
  let next = 0;
  if (typeof first === 'string') {
    if (args.length === 1) return first;
    next = 1;
    text = !first.includes('%')
      ? first
      : first.replace(/%[sdifjoOc%]/g, (directive) => {
          if (directive === '%%') return '%';
          return next < args.length ? substitute(directive[1], args[next++], options) : directive;
        });
  }
  const undecorated = options === undefined && !defaultOptions.colors && !defaultOptions.numericSeparator;
  for (; next < args.length; next++) {
    const value = args[next];
    if (next > 0) text += ' ';
    if (typeof value === 'string') text += value;
    else if (undecorated && typeof value === 'number') text += numberText(value, false);
    else if (undecorated && typeof value === 'boolean') text += value;
    else text += inspect(value, options);
  }
  return text;
}

export function format(...args: unknown[]): string {
  return formatList(args);
}

export function formatWithOptions(options: InspectOptions, ...args: unknown[]): string {
  return formatList(args, options);
}
