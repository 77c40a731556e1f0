// V8's messages for the language's own operations: calls, properties, patterns, loops and classes.

import { natives } from '../../natives.ts';
import { type Expression, lost, sourceOf } from './expressions.ts';
import type { ErrorContext, Translation } from './context.ts';
import { isNullish, isObject, isProxy, peek, show, showWithType } from './values.ts';

const cannotRead = (value: unknown, key: string): string => `Cannot read properties of ${value} (reading '${key}')`;
const lacksIterator = (value: unknown): string =>
  `${showWithType(value)} is not iterable (cannot read property Symbol(Symbol.iterator))`;

/** The engine cuts a long key short, and shows a symbol as its description. */
function keyOf(context: ErrorContext, quoted: string): string {
  const key = context.action === 'get' || context.action === 'set' ? context.operand(2) : undefined;
  if (typeof key === 'symbol') return key.description === quoted ? String(key) : quoted;
  return typeof key === 'string' && key.startsWith(quoted) ? key : quoted;
}

function isParameter(expression: Expression | undefined): boolean {
  return expression?.[0] === 'variable' && expression[1] === undefined;
}

function notIterable(context: ErrorContext): string | undefined {
  const { action, builtIn } = context;
  if (builtIn) {
    const [value] = context.arguments;
    if (isNullish(value) && builtIn === 'Object.fromEntries') return 'undefined is not iterable';
    return isNullish(value) && builtIn.endsWith('.groupBy')
      ? `${builtIn} called on null or undefined`
      : lacksIterator(value);
  }
  const expression = context.expression(1);
  const value = context.operand(1);
  if (!expression) return undefined;
  const [kind, , , callee] = expression;
  if (action === 'spreadArguments') {
    if (isNullish(value)) return `${sourceOf(expression)} is not iterable (cannot read property ${value})`;
    return 'Spread syntax requires ...iterable[Symbol.iterator] to be a function';
  }
  if (action === 'get' || action === 'delegate' || isParameter(expression)) return lacksIterator(value);
  // V8 finds the source of a pattern's value only where that does not end in a property or a method's call.
  const isProperty = (part: Expression | undefined): boolean => /^(member|part|element)$/.test(part?.[0] ?? '');
  if (action === 'unpack' && (isProperty(expression) || (kind === 'call' && isProperty(callee))))
    return lacksIterator(value);
  if (kind === 'call') return `${sourceOf(callee)} is not a function or its return value is not iterable`;
  return `${sourceOf(expression)} is not iterable`;
}

function readOf(value: null | undefined): Translation {
  return (context, key) => {
    if (key === 'Symbol.iterator') return notIterable(context);
    return cannotRead(value, key === 'Symbol.asyncIterator' ? `Symbol(${key})` : keyOf(context, key));
  };
}

/** The built-in functions whose callback comes second. */
const callsSecond = /^(Array\.from|from|\w+\.groupBy)$/;

function notAFunction(context: ErrorContext): string | undefined {
  const { action, builtIn } = context;
  const [first, second] = context.arguments;
  const source = (): string => sourceOf(context.expression(1));
  if (action === 'call') return `${source()} is not a function`;
  if (action === 'construct') return `${source()} is not a constructor`;
  if (action === 'loopAsync') {
    {
      const ofCall = context.expression(1)?.[0] === 'call' ? 'a function or its return value is not ' : '';
      return `${source()} is not ${ofCall}async iterable`;
    }
  }
  if (builtIn === '') return undefined;
  if (builtIn === 'Promise') return `Promise resolver ${show(first)} is not a function`;
  if (builtIn === 'Reflect.construct') return `${show(first)} is not a constructor`;
  if (builtIn === 'Function.prototype.bind') return 'Bind must be called on a function';
  if (builtIn.startsWith('Function.')) return `${source()} is not a function`;
  if (/\.(sort|toSorted)$/.test(builtIn))
    return `The comparison function must be either a function or undefined: ${show(first)}`;
  const callback = callsSecond.test(builtIn) ? second : first;
  return typeof callback === 'function' ? undefined : `${showWithType(callback)} is not a function`;
}

function notAConstructor(context: ErrorContext): string | undefined {
  if (context.builtIn === 'Reflect.construct') return `${show(context.arguments[0])} is not a constructor`;
  return context.step[0] === 'construct' ? `${sourceOf(context.expression(1))} is not a constructor` : undefined;
}

function cannotDestructure(context: ErrorContext): string | undefined {
  const { action, builtIn } = context;
  if (builtIn.startsWith('Array.prototype.')) return `${builtIn} called on null or undefined`;
  if (action !== 'get' && action !== 'destructure') return undefined;
  const expression = context.expression(1);
  const value = context.operand(1);
  const key = context.operand(2);
  if (key !== lost && (action === 'get' || expression?.[0] === 'part')) return cannotRead(value, show(key));
  const source = isParameter(expression) ? showWithType(value) : sourceOf(expression);
  return `Cannot destructure ${key === lost ? '' : `property '${show(key)}' of `}'${source}' as it is ${value}.`;
}

/** The object that was being changed, and the key, which may be lost. */
function changed(context: ErrorContext): [object: unknown, key: unknown] {
  const { action, builtIn } = context;
  const [target, ...rest] = context.arguments;
  if (action === 'setGlobal') return [lost, context.operand(1)];
  if (action === 'set' || action === 'delete') return [context.operand(1), context.operand(2)];
  if (builtIn.endsWith('.defineProperty')) return [target, rest[0]];
  if (builtIn === 'Object.assign' || builtIn === 'Object.defineProperties') {
    const keys = rest.flatMap((source) => (isObject(source) && !isProxy(source) ? Object.keys(source) : []));
    const isRefused = (key: string): boolean => {
      const property = Object.getOwnPropertyDescriptor(target, key);
      return property ? !property.writable && !property.set : !Object.isExtensible(target);
    };
    return [target, (isProxy(target) ? keys[0] : keys.find(isRefused)) ?? lost];
  }
  if (!builtIn.startsWith('Array.prototype.')) return [builtIn.startsWith('Object.') ? target : lost, lost];
  const { receiver } = context;
  const length = peek(receiver, 'length');
  if (typeof length !== 'number') return [receiver, lost];
  const growth = context.name === 'unshift' ? context.arguments.length - 1 : 0;
  return [receiver, /^(pop|shift|splice)$/.test(context.name) ? length - 1 : length + growth];
}

function change(format: (key: string, object: unknown) => string): (context: ErrorContext) => string | undefined {
  return (context) => {
    const [object, key] = changed(context);
    return format(key === lost ? '(intermediate value)' : show(key), object);
  };
}

const readOnly = (key: string, object: unknown): string =>
  `Cannot assign to read only property '${key}' of ${typeof object} '${show(object)}'`;
const falsish = (trap: string, key: string): string =>
  `'${trap}' on proxy: trap returned falsish for property '${key}'`;

function notWritable(context: ErrorContext, key: string): string {
  if (context.action === 'set' || context.action === 'setGlobal' || context.builtIn) {
    if (context.action === 'setGlobal' && !Object.hasOwn(globalThis, key)) return 'Assignment to constant variable.';
    return readOnly(keyOf(context, key), changed(context)[0]);
  }
  return key[0] === '#' ? `Private method '${key}' is not writable` : 'Assignment to constant variable.';
}

function notExtensible(context: ErrorContext): string | undefined {
  if (context.name.endsWith('setPrototypeOf') && context.builtIn)
    return `${show(context.arguments[0])} is not extensible`;
  const verb = context.builtIn.includes('.define') ? 'define' : 'add';
  return change((key) => `Cannot ${verb} property ${key}, object is not extensible`)(context);
}

const privateName = (context: ErrorContext): string => context.expression(2)?.[1] ?? '';

function notAnObject(context: ErrorContext): string | undefined {
  const { action, builtIn } = context;
  if (builtIn) return notAnObjectInBuiltIn(builtIn, context.arguments);
  if (action?.startsWith('spread') || action === 'loop' || action === 'unpack')
    return 'Result of the Symbol.iterator method is not an object';
  const value = context.operand(1);
  const name = privateName(context);
  if (name[0] === '#') {
    if (!isNullish(value)) return lacksPrivate(context, name);
    return action === 'set' ? `Cannot set properties of ${value} (setting '${name}')` : cannotRead(value, name);
  }
  if (action !== 'set') return undefined;
  const key = show(context.operand(2));
  if (typeof value === 'string' && Object.hasOwn(Object(value), key)) return readOnly(key, value);
  return `Cannot create property '${key}' on ${typeof value} '${show(value)}'`;
}

function notAnObjectInBuiltIn(builtIn: string, [first, second]: unknown[]): string | undefined {
  if (builtIn === 'Proxy' || builtIn === 'Proxy.revocable')
    return 'Cannot create proxy with a non-object as target or handler';
  if (/^(Map|WeakMap|Object\.fromEntries)$/.test(builtIn)) {
    const entries = Array.isArray(first) || first instanceof Set ? [...first] : [];
    const at = entries.findIndex((entry) => !isObject(entry));
    return `Iterator value ${at < 0 ? '' : `${show(entries[at])} `}is not an entry object`;
  }
  if (builtIn === 'Object.getPrototypeOf') return 'Cannot convert undefined or null to object';
  if (builtIn === 'Object.setPrototypeOf') {
    return isNullish(first)
      ? `${builtIn} called on null or undefined`
      : `Object prototype may only be an Object or null: ${show(second)}`;
  }
  if (builtIn === 'Promise.resolve' || builtIn === 'Promise.reject') return 'PromiseResolve called on non-object';
  return /^(Object|Reflect|Promise)\.\w+$/.test(builtIn) ? `${builtIn} called on non-object` : undefined;
}

function lacksPrivate(context: ErrorContext, name: string): string {
  const attempt = context.action === 'set' ? `write private member ${name} to` : `read private member ${name} from`;
  return `Cannot ${attempt} an object whose class did not declare it`;
}

function lacksBrand(context: ErrorContext): string {
  const home = natives.homeObject(context.operand(2));
  if (typeof home === 'function') return `Receiver must be class ${peek(home, 'name')}`;
  return `Receiver must be an instance of class ${peek(peek(home, 'constructor'), 'name') || 'anonymous'}`;
}

function revoked(context: ErrorContext): string {
  const traps: Record<string, string> = {
    set: 'set',
    delete: 'deleteProperty',
    in: 'has',
    call: 'apply',
    construct: 'construct',
  };
  const listsKeys = /^(Object\.(keys|values|entries)|Reflect\.ownKeys)$/.test(context.builtIn);
  const trap = listsKeys ? 'ownKeys' : (traps[context.action ?? ''] ?? 'get');
  return `Cannot perform '${trap}' on a proxy that has been revoked`;
}

const needsNew: Translation = ({ name }) =>
  name === 'Promise' ? "Promise constructor cannot be invoked without 'new'" : `Constructor ${name} requires 'new'`;

export const operationTranslations: Record<string, Translation> = {
  "cannot read property '%' of undefined": readOf(undefined),
  "cannot read property '%' of null": readOf(null),
  "cannot set property '%' of undefined": (context, key) =>
    `Cannot set properties of undefined (setting '${keyOf(context, key)}')`,
  "cannot set property '%' of null": (context, key) =>
    `Cannot set properties of null (setting '${keyOf(context, key)}')`,
  'value has no property': (context) =>
    cannotRead(context.operand(1) === null ? null : undefined, show(context.operand(2))),
  'not a function': notAFunction,
  'not a constructor': notAConstructor,
  '% is not a constructor': notAConstructor,
  'value is not iterable': notIterable,
  'Cannot convert undefined or null to object': cannotDestructure,
  'not an object': notAnObject,
  'iterator must return an object': 'Iterator result is not an object',

  '% is not initialized': (_, name) =>
    name === 'this'
      ? "Must call super constructor in derived class before accessing 'this' or returning from derived constructor"
      : `Cannot access '${name}' before initialization`,
  "'%' is read-only": notWritable,
  'object is not extensible': notExtensible,
  'no setter for property': change(
    (key, object) => `Cannot set property ${key} of ${show(object)} which has only a getter`,
  ),
  'could not delete property': change((key, object) =>
    isProxy(object) ? falsish('deleteProperty', key) : `Cannot delete property '${key}' of ${show(object)}`,
  ),
  'property is not configurable': change((key) => `Cannot redefine property: ${key}`),
  'proxy: cannot set property': change((key) => falsish('set', key)),
  'proxy: defineProperty exception': change((key) => falsish('defineProperty', key)),
  'revoked proxy': revoked,
  'invalid property access':
    "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions " +
    'or the arguments objects for calls to them',

  "invalid 'in' operand": (context) => {
    const key = privateName(context)[0] === '#' ? privateName(context) : show(context.operand(2));
    return `Cannot use 'in' operator to search for '${key}' in ${show(context.operand(1))}`;
  },
  "invalid 'instanceof' right operand": (context) =>
    `Right-hand side of 'instanceof' is not ${isObject(context.operand(1)) ? 'callable' : 'an object'}`,
  "operand 'prototype' property is not an object": (context) =>
    `Function has non-object prototype '${show(peek(context.operand(1), 'prototype'))}' in instanceof check`,

  "class constructors must be invoked with 'new'": ({ name }) =>
    `Class constructor${name ? ` ${name}` : 's'} cannot be invoked without 'new'`,
  'must be called with new': needsNew,
  "constructor requires 'new'": needsNew,
  'parent class must be constructor': (context) => {
    const parent = context.operand(1);
    const shown = parent === lost ? '(intermediate value)' : show(parent);
    return `Class extends value ${shown} is not a constructor or null`;
  },
  "'this' can be initialized only once": 'Super constructor may only be called once',
  'derived class constructor must return an object or undefined':
    'Derived constructors may only return object or undefined',
  "private class field '%' does not exist": lacksPrivate,
  "private class field '%' already exists": (_, name) => `Cannot initialize ${name} twice on the same object`,
  'invalid brand on object': lacksBrand,
  'expecting <brand> private field': lacksBrand,

  'cannot convert symbol to string': 'Cannot convert a Symbol value to a string',
  'cannot convert symbol to number': 'Cannot convert a Symbol value to a number',
  toPrimitive: 'Cannot convert object to primitive value',
  'cannot convert BigInt to number': ({ action }) =>
    action === 'compute'
      ? 'Cannot mix BigInt and other types, use explicit conversions'
      : 'Cannot convert a BigInt value to a number',
  'bigint argument with unary +': 'Cannot convert a BigInt value to a number',
  'BigInt operands are forbidden for >>>': 'BigInts have no unsigned right shift, use >> instead',
  'BigInt division by zero': 'Division by zero',
  'BigInt negative exponent': 'Exponent must be non-negative',
  'BigInt is too large': 'Maximum BigInt size exceeded',
  'BigInt is too large to allocate': 'Maximum BigInt size exceeded',
};
