// V8's messages for the mistakes that built-in functions refuse.

import { natives } from '../../natives.ts';
import { describeCycle } from './json.ts';
import type { ErrorContext, Translation } from './context.ts';
import { isNullish, peek, show } from './values.ts';

const argument = (context: ErrorContext, index = 0): string => show(context.arguments[index]);

const incompatible = (method: string, context: ErrorContext): string =>
  `Method ${method} called on incompatible receiver ${show(context.receiver)}`;

function wrongReceiver(context: ErrorContext): string {
  const { builtIn } = context;
  return builtIn === 'DataView'
    ? 'First argument to DataView constructor must be an ArrayBuffer'
    : incompatible(builtIn, context);
}

const requiresThis =
  (type: string): Translation =>
  ({ builtIn }) =>
    builtIn.startsWith(`${type}.prototype.`) ? `${builtIn} requires that 'this' be a ${type}` : undefined;

const calledOnNullish: Translation = ({ builtIn }) => `${builtIn} called on null or undefined`;

/** The engine has a few messages for the many ways to misplace a view, so the arguments decide. */
function badView(context: ErrorContext): string | undefined {
  const { builtIn, name } = context;
  const [source, offset = 0, length] = context.arguments;
  if (builtIn.startsWith('DataView.')) return 'Offset is outside the bounds of the DataView';
  if (builtIn === 'TypedArray.prototype.set') return 'offset is out of bounds';
  if (builtIn === 'ArrayBuffer')
    return Number(source) < 0 ? 'Invalid array buffer length' : 'Array buffer allocation failed';
  if (builtIn !== 'DataView' && !/^\w+\d\w*Array$/.test(builtIn)) return undefined;
  if (!natives.classOf(source).endsWith('ArrayBuffer')) return `Invalid typed array length: ${show(source)}`;
  const size = builtIn === 'DataView' ? 1 : Number(/\d+/.exec(name)?.[0]) / 8;
  const start = Number(offset);
  if (start % size > 0) return `start offset of ${name} should be a multiple of ${size}`;
  const isOutside = start < 0 || start > (source as ArrayBuffer).byteLength;
  if (isOutside && (builtIn === 'DataView' || length === undefined || start < 0)) {
    return `Start offset ${start} is outside the bounds of the buffer`;
  }
  if (length === undefined) return `byte length of ${name} should be a multiple of ${size}`;
  return `Invalid ${builtIn === 'DataView' ? 'DataView length' : 'typed array length:'} ${show(length)}`;
}

function notABigInt(context: ErrorContext): string | undefined {
  if (context.action === 'compute') return 'Cannot mix BigInt and other types, use explicit conversions';
  const isSecond = /^(BigInt\.as|DataView\.)/.test(context.builtIn);
  let value = context.builtIn ? context.arguments[isSecond ? 1 : 0] : context.operand(3);
  if (Array.isArray(value) && context.builtIn !== 'BigInt') value = value.find((item) => typeof item !== 'bigint');
  return `Cannot convert ${show(value)} to a BigInt`;
}

const notAnInteger: Translation = (context) =>
  `The number ${argument(context)} cannot be converted to a BigInt because it is not an integer`;

const detached: Translation = ({ builtIn }) => {
  const operation = builtIn.includes('.') ? builtIn.replace(/^TypedArray/, '%TypedArray%') : 'Construct';
  return `Cannot perform ${operation} on a detached ArrayBuffer`;
};

/** Adds the part of Object.defineProperty's descriptor that is wrong. */
const withDescriptor =
  (message: string, key?: string): Translation =>
  ({ builtIn, arguments: [, , descriptor] }) =>
    builtIn.endsWith('.defineProperty') ? message + show(key ? peek(descriptor, key) : descriptor) : undefined;

const bothKinds = 'Invalid property descriptor. Cannot both specify accessors and a value or writable attribute';

export const builtInTranslations: Record<string, Translation> = {
  '% object expected': wrongReceiver,
  'not a generator': (context) => incompatible(`[Generator].prototype.${context.name}`, context),
  'not an AsyncGenerator object': (context) => incompatible(`[AsyncGenerator].prototype.${context.name}`, context),
  'not a Date object': 'this is not a Date object.',
  'not a TypedArray': 'this is not a typed array.',
  'not a DataView': wrongReceiver,
  'not a number': requiresThis('Number'),
  'not a string': requiresThis('String'),
  'not a boolean': requiresThis('Boolean'),
  'not a BigInt': requiresThis('BigInt'),
  'not a symbol': (context) =>
    context.builtIn === 'Symbol.keyFor' ? `${argument(context)} is not a symbol` : undefined,
  'null or undefined are forbidden': calledOnNullish,
  'cannot convert to object': (context) =>
    isNullish(context.receiver) ? `${context.builtIn} called on null or undefined` : undefined,
  'not a object': 'CreateListFromArrayLike called on non-object',

  'Property description must be an object': withDescriptor('Property description must be an object: '),
  'Getter must be a function': withDescriptor('Getter must be a function: ', 'get'),
  'Setter must be a function': withDescriptor('Setter must be a function: ', 'set'),
  [bothKinds]: withDescriptor(`${bothKinds}, `),
  'object prototype may only be an Object or null': (context) =>
    `Object prototype may only be an Object or null: ${argument(context)}`,
  'circular prototype chain': 'Cyclic __proto__ value',
  'invalid descriptor flags': ({ builtIn, name }) =>
    /^Object\.(freeze|seal)$/.test(builtIn) ? `Cannot ${name} array buffer views with elements` : undefined,

  'invalid array length': (context) => badView(context) ?? 'Invalid array length',
  'Array loo long': 'Invalid array length',
  'empty array': 'Reduce of empty array with no initial value',
  'empty iterator': 'Reduce of a done iterator with no initial value',
  'invalid array index: %': (context) => `Invalid index : ${argument(context)}`,
  'invalid typed array index': 'Invalid typed array index',
  'must be positive': (context) => `${argument(context)} must be positive`,
  'too many arguments in function call %': 'Maximum call stack size exceeded',
  'invalid value used as % key': (_, kind) =>
    `Invalid value used ${kind === 'WeakSet' ? 'in weak set' : 'as weak map key'}`,
  'invalid target': ({ builtIn }) =>
    `${builtIn === 'WeakRef' ? builtIn : 'FinalizationRegistry.prototype.register'}: invalid target`,
  '.size is undefined': 'The .size property is NaN',
  'cannot invoke a running generator': 'Generator is already running',
  'cannot invoke a running iterator': 'Generator is already running',
  'promise self resolution': 'Chaining cycle detected for promise #<Promise>',

  'invalid array index': badView,
  'invalid array buffer length': badView,
  'invalid length': badView,
  'invalid offset': badView,
  'invalid byteOffset': badView,
  'invalid byteLength': badView,
  'out of bound': badView,
  'ArrayBuffer is detached': detached,
  'ArrayBuffer is detached or resized': detached,

  'invalid repeat count': (context) => `Invalid count value: ${argument(context)}`,
  'invalid string length': 'Invalid string length',
  'string too long': 'Invalid string length',
  'bad normalization form': 'The normalization form should be one of NFC, NFD, NFKC, NFKD.',
  'invalid code point': (context) => {
    const isValid = (point: unknown): boolean =>
      Number.isInteger(Number(point)) && Number(point) >= 0 && Number(point) <= 0x10ffff;
    return `Invalid code point ${show(context.arguments.find((point) => !isValid(point)))}`;
  },
  'regexp not supported': ({ builtIn }) => `First argument to ${builtIn} must not be a regular expression`,
  "regexp must have the 'g' flag": ({ builtIn }) => `${builtIn} called with a non-global RegExp argument`,

  'invalid number of digits': ({ name }) =>
    `${name}() ${name === 'toFixed' ? 'digits ' : ''}argument must be between ` +
    `${name === 'toPrecision' ? 1 : 0} and 100`,
  'cannot convert to BigInt: not an integer': notAnInteger,
  'cannot convert NaN or Infinity to BigInt': notAnInteger,
  'invalid BigInt literal': notABigInt,
  'cannot convert to BigInt': notABigInt,
  'cannot convert to bigint': notABigInt,
  'Date value is NaN': 'Invalid time value',

  'BigInt are forbidden in JSON.stringify': 'Do not know how to serialize a BigInt',
  'circular reference': (context) => `Converting circular structure to JSON${describeCycle(context.arguments[0])}`,
};
