// The public controller classes of readable streams.

import { invalidArgType } from '../../errors.ts';
import { checkInternalUse, defineInterface, internalUse, invalidState } from '../interface.ts';
import type { ByteControllerCore } from './byte-controller-core.ts';
import type { ControllerCore } from './readable-core.ts';

export function checkView(value: unknown, name: string): asserts value is ArrayBufferView {
  if (!ArrayBuffer.isView(value)) throw invalidArgType(name, 'an instance of Buffer, TypedArray, or DataView', value);
}

function checkOpen(controllerCore: ControllerCore): void {
  if (!controllerCore.open) throw invalidState('Controller is already closed');
}

function checkBytesOpen(controllerCore: ControllerCore): void {
  if (controllerCore.stream.state !== 'readable' && !controllerCore.closeRequested)
    throw invalidState('ReadableStream is already closed');
  checkOpen(controllerCore);
}

export class ReadableStreamDefaultController {
  #controllerCore: ControllerCore;

  constructor(token: typeof internalUse, controllerCore: ControllerCore) {
    checkInternalUse(token);
    this.#controllerCore = controllerCore;
  }

  get desiredSize(): number | null {
    return this.#controllerCore.desiredSize;
  }

  close(): void {
    checkOpen(this.#controllerCore);
    this.#controllerCore.close();
  }

  enqueue(chunk?: unknown): void {
    checkOpen(this.#controllerCore);
    this.#controllerCore.enqueue(chunk);
  }

  error(error?: unknown): void {
    this.#controllerCore.stream.fail(error);
  }
}

export class ReadableStreamBYOBRequest {
  #controllerCore: ByteControllerCore;
  #offer: { view: Uint8Array | null };

  constructor(token: typeof internalUse, controllerCore: ByteControllerCore, offer: { view: Uint8Array | null }) {
    checkInternalUse(token);
    this.#controllerCore = controllerCore;
    this.#offer = offer;
  }

  get view(): Uint8Array | null {
    return this.#offer.view;
  }

  respond(bytesWritten: number): void {
    this.#check(this.#offer.view);
    this.#controllerCore.respond(bytesWritten);
  }

  respondWithNewView(view: ArrayBufferView): void {
    checkView(view, 'view');
    this.#check(view);
    this.#controllerCore.respond(view.byteLength, view);
  }

  #check(view: ArrayBufferView | null): void {
    if (!view || !this.#offer.view) throw invalidState('This BYOB request has been invalidated');
    if ((view.buffer as ArrayBuffer).detached) throw invalidState('Viewed ArrayBuffer is detached');
  }
}

export class ReadableByteStreamController {
  #controllerCore: ByteControllerCore;

  constructor(token: typeof internalUse, controllerCore: ByteControllerCore) {
    checkInternalUse(token);
    this.#controllerCore = controllerCore;
  }

  get byobRequest(): ReadableStreamBYOBRequest | null {
    const offer = this.#controllerCore.currentOffer();
    if (!offer) return null;
    offer.holder ??= new ReadableStreamBYOBRequest(internalUse, this.#controllerCore, offer);
    return offer.holder as ReadableStreamBYOBRequest;
  }

  get desiredSize(): number | null {
    return this.#controllerCore.desiredSize;
  }

  close(): void {
    checkBytesOpen(this.#controllerCore);
    this.#controllerCore.close();
  }

  enqueue(chunk: ArrayBufferView): void {
    checkView(chunk, 'buffer');
    if (chunk.byteLength === 0) throw invalidState('chunk ArrayBuffer is zero-length or detached');
    checkBytesOpen(this.#controllerCore);
    this.#controllerCore.enqueue(chunk);
  }

  error(error?: unknown): void {
    this.#controllerCore.stream.fail(error);
  }
}

defineInterface(ReadableStreamDefaultController, () => ({}));
defineInterface(ReadableByteStreamController, () => ({}));
defineInterface(ReadableStreamBYOBRequest, ({ view }) => ({ view }));
