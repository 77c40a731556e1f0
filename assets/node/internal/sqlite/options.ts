// The arguments of DatabaseSync's constructor and methods.

import { isURL } from '../../url.ts';
import { fromBytes, UTF8 } from '../buffer/encodings.ts';
import { plainCodedError } from '../errors.ts';
import { isUint8Array } from '../types.ts';
import type { Behaviour } from './statement.ts';
import { expect, flag, isInt32, isObject, rangeError, typeError } from './values.ts';

export type Options = Record<string, unknown>;

/** In the order of SQLite's numbers for them. */
export const limitNames = [
  ...['length', 'sqlLength', 'column', 'exprDepth', 'compoundSelect', 'vdbeOp', 'functionArg', 'attach'],
  ...['likePatternLength', 'variableNumber', 'triggerDepth'],
];

export function toPath(given: unknown): string {
  let path = given;
  if (isUint8Array(given)) path = fromBytes(given, 0, given.length, UTF8);
  else if (isURL(given)) {
    path = (given as { href: string }).href;
    if (!(path as string).startsWith('file:')) {
      throw plainCodedError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file:');
    }
  }
  expect(typeof path === 'string' && !path.includes('\0'), 'path', 'a string, Uint8Array, or URL without null bytes');
  return path as string;
}

export function toOptions(given: unknown): Options {
  expect(isObject(given), 'options', 'an object');
  return given as Options;
}

export function integerOption(options: Options, name: string, fallback: number): number {
  expect(options[name] === undefined || isInt32(options[name]), `options.${name}`, 'an integer');
  return (options[name] as number | undefined) ?? fallback;
}

const usualBehaviour: Behaviour = {
  readBigInts: false,
  returnArrays: false,
  allowBareNamedParameters: true,
  allowUnknownNamedParameters: false,
};

export function behaviourOf(options: Options, fallback = usualBehaviour): Behaviour {
  const behaviour = { ...fallback };
  for (const name of Object.keys(fallback) as (keyof Behaviour)[])
    behaviour[name] = flag(options, name, fallback[name]);
  return behaviour;
}

function limitsOf({ limits = {} }: Options): (number | undefined)[] {
  expect(isObject(limits), 'options.limits', 'an object');
  return limitNames.map((name) => {
    const value = (limits as Options)[name];
    expect(value === undefined || isInt32(value), `options.limits.${name}`, 'an integer');
    if ((value as number) < 0) throw rangeError(`The "options.limits.${name}" argument must be non-negative.`);
    return value as number | undefined;
  });
}

/** A limit that a script assigns. Infinity asks for the highest there is. */
export function toLimit(value: unknown): number {
  if (value === Number.POSITIVE_INFINITY) return 2 ** 31 - 1;
  if (!isInt32(value)) throw typeError('Limit value must be a non-negative integer or Infinity.');
  if (value < 0) throw rangeError('Limit value must be non-negative.');
  return value;
}

export function settingsOf(options: Options) {
  return {
    open: flag(options, 'open', true),
    readOnly: flag(options, 'readOnly'),
    foreignKeys: flag(options, 'enableForeignKeyConstraints', true),
    quotedStrings: flag(options, 'enableDoubleQuotedStringLiterals'),
    allowExtension: flag(options, 'allowExtension'),
    timeout: integerOption(options, 'timeout', 0),
    behaviour: behaviourOf(options),
    defensive: flag(options, 'defensive', true),
    limits: limitsOf(options),
  };
}
