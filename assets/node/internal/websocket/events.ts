// The events of a WebSocket that carry more than their type.

import { Event, type EventInit } from '../web/event-target.ts';
import { defineInterface } from '../web/interface.ts';

export class CloseEvent extends Event {
  readonly #wasClean: boolean;
  readonly #code: number;
  readonly #reason: string;

  constructor(type: string, init: (EventInit & { wasClean?: boolean; code?: number; reason?: string }) | null = null) {
    super(type, init);
    this.#wasClean = Boolean(init?.wasClean);
    this.#code = Number(init?.code ?? 0) & 0xffff;
    this.#reason = `${init?.reason ?? ''}`;
  }

  get wasClean(): boolean {
    return this.#wasClean;
  }

  get code(): number {
    return this.#code;
  }

  get reason(): string {
    return this.#reason;
  }
}

export class ErrorEvent extends Event {
  readonly #error: Error;

  constructor(type: string, error: Error) {
    super(type);
    this.#error = error;
  }

  get message(): string {
    return this.#error.message;
  }

  get error(): Error {
    return this.#error;
  }
}

defineInterface(CloseEvent);
defineInterface(ErrorEvent);
