// What was running when the engine made an error. Its frames are live while the error is translated.

import { natives } from '../../natives.ts';
import { nameOfBuiltIn } from './built-in-names.ts';
import { type Action, type Expression, lost, type Step, valueOfOperand } from './expressions.ts';
import { peek } from './values.ts';

/** Makes V8's message, or undefined to keep the engine's. `quoted` is the variable part of the engine's. */
export type Translation = string | ((context: ErrorContext, quoted: string) => string | undefined);

export class ErrorContext {
  readonly #hook: unknown;
  readonly #running: unknown;
  /** Undefined unless a built-in function failed. */
  readonly #arguments: unknown[] | undefined;
  #step: Step | undefined;

  /** The hook is the function that the engine called about the error. */
  constructor(hook: unknown) {
    this.#hook = hook;
    this.#running = natives.activeFunction(hook, 0);
    this.#arguments = natives.activeArguments(hook, 0);
  }

  /** The running function's own name. */
  get name(): string {
    const name = peek(this.#running, 'name');
    return typeof name === 'string' ? name : '';
  }

  /** The full name of the built-in function that failed, or '' if a script's own code did. */
  get builtIn(): string {
    return this.#arguments ? (nameOfBuiltIn(this.#running) ?? this.name) : '';
  }

  get arguments(): unknown[] {
    return this.#arguments ?? [];
  }

  /** What the script was doing: for a built-in function, that is the step which called it. */
  get step(): Step {
    this.#step ??= natives.activeStep(this.#hook, this.#arguments ? 1 : 0) as Step;
    return this.#step;
  }

  /** Undefined if a built-in function failed. */
  get action(): Action | undefined {
    return this.#arguments ? undefined : this.step[0];
  }

  expression(index: 1 | 2): Expression | undefined {
    return this.step[index]?.[0];
  }

  operand(index: 1 | 2 | 3): unknown {
    return valueOfOperand(this.step[index]);
  }

  /** The `this` of the built-in function. */
  get receiver(): unknown {
    const [action, callee, receiver] = this.step;
    if (action === 'get') return this.operand(1);
    if (action === 'call' && callee?.[2] === this.#running) return receiver?.[2];
    const caller = nameOfBuiltIn(natives.activeFunction(this.#hook, 1));
    if (caller === undefined) return lost;
    // Any other built-in function calls back with the argument that follows the callback.
    return natives.activeArguments(this.#hook, 1)?.[caller.startsWith('Function.') ? 0 : 1];
  }
}
