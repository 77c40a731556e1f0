// The two queuing strategies.

import { nodeError } from '../../errors.ts';
import { validateObject } from '../../validators.ts';
import { defineInterface } from '../interface.ts';

interface Init {
  highWaterMark: number;
}

function markOf(init: Init): number {
  validateObject(init, 'init');
  if (init.highWaterMark === undefined)
    throw nodeError(TypeError, 'ERR_MISSING_OPTION', 'init.highWaterMark is required');
  return Number(init.highWaterMark);
}

const byBytes = { size: (chunk: ArrayBufferView) => chunk.byteLength };
const byCount = { size: () => 1 };

export class ByteLengthQueuingStrategy {
  #highWaterMark: number;

  constructor(init: Init) {
    this.#highWaterMark = markOf(init);
  }

  get highWaterMark(): number {
    return this.#highWaterMark;
  }

  get size(): (chunk: ArrayBufferView) => number {
    return byBytes.size;
  }
}

export class CountQueuingStrategy {
  #highWaterMark: number;

  constructor(init: Init) {
    this.#highWaterMark = markOf(init);
  }

  get highWaterMark(): number {
    return this.#highWaterMark;
  }

  get size(): () => number {
    return byCount.size;
  }
}

defineInterface(ByteLengthQueuingStrategy, ({ highWaterMark }) => ({ highWaterMark }));
defineInterface(CountQueuingStrategy, ({ highWaterMark }) => ({ highWaterMark }));
