// The AssertionError class.

import { customInspect, type InspectOptions, inspect } from '../inspect/inspect.ts';
import { captureStack } from '../util/call-sites.ts';
import { validateObject } from '../validators.ts';
import { diffMessage, generatedMessage, hasDiff } from './messages.ts';

export interface Failure {
  message?: unknown;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  /** The stack starts at this function's caller. */
  stackStartFn?: unknown;
  diff?: 'simple' | 'full';
}

function messageOf({ message, actual, expected, operator, diff }: Failure): string {
  if (message === undefined || message === null)
    return generatedMessage(actual, expected, `${operator}`, diff === 'full');
  return hasDiff(operator)
    ? diffMessage(actual, expected, `${operator}`, message === '' ? '' : String(message), diff === 'full')
    : String(message);
}

function shortened(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const lines = value.split('\n', 11);
  if (lines.length > 10) return `${lines.slice(0, 10).join('\n')}\n...`;
  return value.length > 512 ? `${value.slice(512)}...` : value;
}

export class AssertionError extends Error {
  declare generatedMessage: boolean;
  declare actual: unknown;
  declare expected: unknown;
  declare operator: string | undefined;

  constructor(failure: Failure) {
    validateObject(failure, 'options');
    super(messageOf(failure));
    const { message, actual, expected, operator, diff = 'simple' } = failure;
    this.generatedMessage = !message;
    // The stack's heading carries the code, and the name does not.
    Object.defineProperty(this, 'name', {
      value: 'AssertionError [ERR_ASSERTION]',
      writable: true,
      configurable: true,
    });
    Object.assign(this, { code: 'ERR_ASSERTION', actual, expected, operator, diff });
    captureStack(this, failure.stackStartFn ?? new.target);
    void this.stack;
    this.name = 'AssertionError';
  }

  override toString(): string {
    return `${this.name} [${Reflect.get(this, 'code')}]: ${this.message}`;
  }

  /** The message has already shown the values in full. */
  [customInspect](_depth: number, options: InspectOptions): string {
    const { actual, expected } = this;
    Object.assign(this, { actual: shortened(actual), expected: shortened(expected) });
    const text = inspect(this, { ...options, customInspect: false, depth: 0 });
    Object.assign(this, { actual, expected });
    return text;
  }
}

/** Creates an AssertionError with a generated message, unless the script gave its own. */
export function failureWith(generated: string, failure: Failure): AssertionError {
  const error = new AssertionError({ ...failure, message: failure.message || generated });
  error.generatedMessage = !failure.message;
  return error;
}
