// V8's messages for the mistakes that built-in functions refuse.

import { natives } from '../natives.ts';
import { describeCycle } from './json.ts';
import type { Scene, Wording } from './scene.ts';
import { isNullish, peek, show } from './values.ts';

const argument = (scene: Scene, index = 0): string => show(scene.arguments[index]);

const incompatible = (method: string, scene: Scene): string =>
  `Method ${method} called on incompatible receiver ${show(scene.receiver)}`;

function wrongReceiver(scene: Scene): string {
  const { builtIn } = scene;
  return builtIn === 'DataView'
    ? 'First argument to DataView constructor must be an ArrayBuffer'
    : incompatible(builtIn, scene);
}

const requiresThis =
  (type: string): Wording =>
  ({ builtIn }) =>
    builtIn.startsWith(`${type}.prototype.`) ? `${builtIn} requires that 'this' be a ${type}` : undefined;

const calledOnNullish: Wording = ({ builtIn }) => `${builtIn} called on null or undefined`;

/** The engine has a few messages for the many ways to misplace a view, so the arguments decide. */
function badView(scene: Scene): string | undefined {
  const { builtIn, name } = scene;
  const [source, offset = 0, length] = scene.arguments;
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

function notABigInt(scene: Scene): string | undefined {
  if (scene.action === 'compute') return 'Cannot mix BigInt and other types, use explicit conversions';
  const isSecond = /^(BigInt\.as|DataView\.)/.test(scene.builtIn);
  let value = scene.builtIn ? scene.arguments[isSecond ? 1 : 0] : scene.operand(3);
  if (Array.isArray(value) && scene.builtIn !== 'BigInt') value = value.find((item) => typeof item !== 'bigint');
  return `Cannot convert ${show(value)} to a BigInt`;
}

const notAnInteger: Wording = (scene) =>
  `The number ${argument(scene)} cannot be converted to a BigInt because it is not an integer`;

const detached: Wording = ({ builtIn }) =>
  `Cannot perform ${builtIn.includes('.') ? builtIn.replace(/^TypedArray/, '%TypedArray%') : 'Construct'} on a detached ArrayBuffer`;

/** Adds the part of Object.defineProperty's descriptor that is at fault. */
const withDescriptor =
  (message: string, key?: string): Wording =>
  ({ builtIn, arguments: [, , descriptor] }) =>
    builtIn.endsWith('.defineProperty') ? message + show(key ? peek(descriptor, key) : descriptor) : undefined;

const bothKinds = 'Invalid property descriptor. Cannot both specify accessors and a value or writable attribute';

export const builtInWordings: Record<string, Wording> = {
  '% object expected': wrongReceiver,
  'not a generator': (scene) => incompatible(`[Generator].prototype.${scene.name}`, scene),
  'not an AsyncGenerator object': (scene) => incompatible(`[AsyncGenerator].prototype.${scene.name}`, scene),
  'not a Date object': 'this is not a Date object.',
  'not a TypedArray': 'this is not a typed array.',
  'not a DataView': wrongReceiver,
  'not a number': requiresThis('Number'),
  'not a string': requiresThis('String'),
  'not a boolean': requiresThis('Boolean'),
  'not a BigInt': requiresThis('BigInt'),
  'not a symbol': (scene) => (scene.builtIn === 'Symbol.keyFor' ? `${argument(scene)} is not a symbol` : undefined),
  'null or undefined are forbidden': calledOnNullish,
  'cannot convert to object': (scene) =>
    isNullish(scene.receiver) ? `${scene.builtIn} called on null or undefined` : undefined,
  'not a object': 'CreateListFromArrayLike called on non-object',

  'Property description must be an object': withDescriptor('Property description must be an object: '),
  'Getter must be a function': withDescriptor('Getter must be a function: ', 'get'),
  'Setter must be a function': withDescriptor('Setter must be a function: ', 'set'),
  [bothKinds]: withDescriptor(`${bothKinds}, `),
  'object prototype may only be an Object or null': (scene) =>
    `Object prototype may only be an Object or null: ${argument(scene)}`,
  'circular prototype chain': 'Cyclic __proto__ value',
  'invalid descriptor flags': ({ builtIn, name }) =>
    /^Object\.(freeze|seal)$/.test(builtIn) ? `Cannot ${name} array buffer views with elements` : undefined,

  'invalid array length': (scene) => badView(scene) ?? 'Invalid array length',
  'Array loo long': 'Invalid array length',
  'empty array': 'Reduce of empty array with no initial value',
  'empty iterator': 'Reduce of a done iterator with no initial value',
  'invalid array index: %': (scene) => `Invalid index : ${argument(scene)}`,
  'invalid typed array index': 'Invalid typed array index',
  'must be positive': (scene) => `${argument(scene)} must be positive`,
  'too many arguments in function call %': 'Maximum call stack size exceeded',
  'invalid value used as WeakMap key': 'Invalid value used as weak map key',
  'invalid value used as WeakSet key': 'Invalid value used in weak set',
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

  'invalid repeat count': (scene) => `Invalid count value: ${argument(scene)}`,
  'invalid string length': 'Invalid string length',
  'string too long': 'Invalid string length',
  'bad normalization form': 'The normalization form should be one of NFC, NFD, NFKC, NFKD.',
  'invalid code point': (scene) => {
    const isValid = (point: unknown): boolean =>
      Number.isInteger(Number(point)) && Number(point) >= 0 && Number(point) <= 0x10ffff;
    return `Invalid code point ${show(scene.arguments.find((point) => !isValid(point)))}`;
  },
  'regexp not supported': ({ builtIn }) => `First argument to ${builtIn} must not be a regular expression`,
  "regexp must have the 'g' flag": ({ builtIn }) => `${builtIn} called with a non-global RegExp argument`,

  'invalid number of digits': ({ name }) =>
    `${name}() ${name === 'toFixed' ? 'digits ' : ''}argument must be between ${name === 'toPrecision' ? 1 : 0} and 100`,
  'cannot convert to BigInt: not an integer': notAnInteger,
  'cannot convert NaN or Infinity to BigInt': notAnInteger,
  'invalid BigInt literal': notABigInt,
  'cannot convert to BigInt': notABigInt,
  'cannot convert to bigint': notABigInt,
  'Date value is NaN': 'Invalid time value',

  'BigInt are forbidden in JSON.stringify': 'Do not know how to serialize a BigInt',
  'circular reference': (scene) => `Converting circular structure to JSON${describeCycle(scene.arguments[0])}`,
};
