// The expressions that the host rebuilds from a function's bytecode (wasmjs/internal/quickjs/bytecode).

import { isObject, peek } from './values.ts';

type Kind =
  | 'other'
  | 'variable'
  | 'global'
  | 'literal'
  | 'keyword'
  | 'member'
  | 'part'
  | 'element'
  | 'call'
  | 'new'
  | 'awaited'
  | 'operation'
  | 'optional'
  | 'choice'
  | 'array'
  | 'regexp'
  | 'item';

export type Expression = [kind: Kind, name: string | undefined, value: unknown, ...operands: Expression[]];

/** The value is there unless the failing instruction has let go of it. */
export type Operand = [expression: Expression, hasValue: boolean, value: unknown];

/** What a function was doing. The comments name the operands. */
export type Action =
  | 'call' // callee, and the receiver if there is one
  | 'construct' // callee
  | 'eval' // code
  | 'get' // object, key
  | 'set' // object, key, and the value of an element
  | 'setGlobal' // name
  | 'delete' // object, key
  | 'in' // object, key
  | 'usePrivate' // object, method
  | 'destructure' // object, first key
  | 'instanceof' // class
  | 'extend' // class
  | 'compute'
  | 'loop' // iterable, as for all that follow
  | 'loopAsync'
  | 'unpack'
  | 'delegate'
  | 'spread'
  | 'spreadArguments';

export type Step = [action?: Action, ...operands: (Operand | undefined)[]];

const intermediate = '(intermediate value)';

/** Writes an expression as V8's messages do. */
export function sourceOf(expression: Expression | undefined): string {
  if (!expression) return intermediate;
  const [kind, name, value, first, second] = expression;
  switch (kind) {
    case 'variable':
    case 'global':
    case 'keyword':
      return name === undefined || name[0] === '<' ? intermediate : name;
    case 'literal':
      return typeof value === 'string' ? `"${value}"` : isObject(value) ? intermediate : String(value);
    case 'member':
    case 'part':
      return `${sourceOf(first)}${first?.[0] === 'optional' ? '?.' : '.'}${name}`;
    case 'element':
      if (second?.[0] === 'literal' && typeof second[2] === 'string')
        return sourceOf(['member', second[2], null, first]);
      return `${sourceOf(first)}${first?.[0] === 'optional' ? '?.' : ''}[${sourceOf(second)}]`;
    case 'call':
      return `${sourceOf(first)}(...)`;
    case 'operation': {
      if (!second) return `(${name}${sourceOf(first)})`;
      const isChain = first[0] === 'operation' && first[1] === name && first[4] !== undefined;
      return `(${isChain ? sourceOf(first).slice(1, -1) : sourceOf(first)} ${name} ${sourceOf(second)})`;
    }
    case 'optional':
      return sourceOf(first);
    case 'choice':
      return intermediate.repeat(3);
    case 'array':
      return `[${(expression.slice(3) as Expression[]).map(sourceOf).join(',')}]`;
    case 'regexp':
      return `/${first?.[2]}/`;
    case 'item':
      return '.for';
    default:
      return intermediate;
  }
}

/** Stands for a value that cannot be recovered. Messages show it as a plain object. */
export const lost = Object.freeze({});

/** Finds an expression's value again, where that runs no code. */
function evaluate(expression: Expression | undefined): unknown {
  if (!expression) return lost;
  const [kind, name, value, first, second] = expression;
  const read = (holder: unknown, key: unknown): unknown =>
    holder === lost || isObject(key) ? lost : peek(holder, key as PropertyKey, lost);
  switch (kind) {
    case 'variable':
    case 'literal':
      return value;
    case 'keyword':
      return name === 'undefined' ? undefined : name === 'length' ? name : lost;
    case 'global':
      return read(globalThis, name);
    case 'member':
    case 'part':
      return read(evaluate(first), name);
    case 'element':
      return read(evaluate(first), evaluate(second));
    case 'optional':
      return evaluate(first);
    case 'array':
      return [];
    case 'call':
      return /^Object\.(freeze|seal|preventExtensions)$/.test(sourceOf(first)) ? evaluate(second) : lost;
    case 'new':
      return instanceOf(evaluate(first));
    default:
      return lost;
  }
}

function instanceOf(made: unknown): unknown {
  const prototype = peek(made, 'prototype');
  return isObject(prototype) ? Object.create(prototype) : lost;
}

export const valueOfOperand = (operand: Operand | undefined): unknown =>
  operand?.[1] ? operand[2] : evaluate(operand?.[0]);
