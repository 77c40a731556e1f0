// The WebSocket global.

import { Buffer } from '../buffer/buffer.ts';
import type { ClientRequest } from '../http/client-request.ts';
import { nextTick, queueCompletion } from '../loop.ts';
import type { Socket } from '../net/socket.ts';
import { bytesOf, isAnyArrayBuffer } from '../types.ts';
import { Blob, bytesOf as bytesOfBlob } from '../web/blob.ts';
import { TextDecoder } from '../web/encoding.ts';
import { defineEventHandler, EventTarget, trustedEvent } from '../web/event-target.ts';
import { defineInterface, domException } from '../web/interface.ts';
import { MessageEvent } from '../web/messaging.ts';
import { CloseEvent, ErrorEvent } from './events.ts';
import { encodeFrame, MessageReader, opcodes } from './frames.ts';
import { open, readOpening } from './opening.ts';

const states = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
const codes = { normal: 1000, protocolError: 1002, none: 1005, abnormal: 1006, invalidText: 1007 };

const mayBeSent = (code: number): boolean =>
  (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006)) || (code >= 3000 && code <= 4999);

const decode = (bytes: Uint8Array): string => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);

function closePayload(code: number | undefined, reason = ''): Uint8Array {
  return code === undefined ? new Uint8Array() : Buffer.concat([Uint8Array.of(code >> 8, code), Buffer.from(reason)]);
}

export class WebSocket extends EventTarget {
  readonly #url: string;
  readonly #origin: string;
  readonly #request: ClientRequest;
  readonly #reader = new MessageReader();
  #socket: Socket | undefined;
  #state = states.CONNECTING;
  #protocol = '';
  #binaryType = 'blob';
  #bufferedAmount = 0;
  #hasSentClose = false;
  /** Whether messages that have arrived are still being delivered. */
  #isDelivering = false;
  /** How the server said that it closes, and what went wrong. Nothing more is read after either. */
  #farewell: { code: number; reason: string } | undefined;
  #failure: Error | undefined;

  constructor(url: unknown, protocols: unknown = []) {
    super();
    if (arguments.length === 0) throw new TypeError('WebSocket constructor: 1 argument required, but 0 found.');
    const opening = readOpening(url, protocols);
    this.#url = opening.url.href;
    this.#origin = opening.url.origin;
    this.#request = open(opening, {
      opened: (socket, early, protocol) => this.#opened(socket, early, protocol),
      failed: (error) => this.#fail(error),
    });
  }

  get url(): string {
    return this.#url;
  }

  get readyState(): number {
    return this.#state;
  }

  get bufferedAmount(): number {
    return this.#bufferedAmount;
  }

  get extensions(): string {
    return '';
  }

  get protocol(): string {
    return this.#protocol;
  }

  get binaryType(): string {
    return this.#binaryType;
  }

  set binaryType(type: string) {
    this.#binaryType = type === 'arraybuffer' ? type : 'blob';
  }

  send(data: unknown): void {
    if (this.#state === states.CONNECTING) throw domException('Sent before connected.', 'InvalidStateError');
    if (this.#state !== states.OPEN) return;
    const isBytes = ArrayBuffer.isView(data) || isAnyArrayBuffer(data);
    const bytes = data instanceof Blob ? bytesOfBlob(data) : isBytes ? bytesOf(data) : undefined;
    const payload = bytes ?? Buffer.from(`${data}`);
    const { length } = payload;
    this.#bufferedAmount += length;
    this.#socket?.write(encodeFrame(bytes ? opcodes.binary : opcodes.text, payload), () => {
      this.#bufferedAmount -= length;
    });
  }

  close(givenCode: unknown = undefined, givenReason: unknown = undefined): void {
    const code = givenCode === undefined ? undefined : Math.round(Number(givenCode));
    const reason = `${givenReason ?? ''}`;
    if (code !== undefined && code !== codes.normal && !(code >= 3000 && code <= 4999)) {
      throw domException('invalid code', 'InvalidAccessError');
    }
    const size = Buffer.byteLength(reason);
    if (size > 123) throw domException(`Reason must be less than 123 bytes; received ${size}`, 'SyntaxError');
    if (this.#state === states.CONNECTING)
      this.#fail(new TypeError('Connection was closed before it was established.'));
    else if (this.#state === states.OPEN) this.#sendClose(code ?? (reason ? codes.normal : undefined), reason);
  }

  #sendClose(code: number | undefined, reason?: string): void {
    this.#state = states.CLOSING;
    if (this.#hasSentClose || !this.#socket?.writable) return;
    this.#hasSentClose = true;
    this.#socket.write(encodeFrame(opcodes.close, closePayload(code, reason)));
  }

  #opened(socket: Socket, early: Buffer, protocol: string): void {
    this.#socket = socket;
    this.#protocol = protocol;
    this.#state = states.OPEN;
    if (early.length > 0) socket.unshift(early);
    socket.on('error', (error: Error) => {
      if (!this.#farewell) this.#failure ??= error;
    });
    socket.on('close', () => this.#closed());
    this.dispatchEvent(trustedEvent('open'));
    // Whoever awaits 'open' gets to listen before the first message.
    queueCompletion(() => {
      socket.on('data', (chunk: Buffer) => {
        socket.pause();
        this.#reader.add(chunk);
        this.#readNext(socket);
      });
    });
  }

  /** Each message has a task of its own, so that promise jobs run between them. */
  #readNext(socket: Socket): void {
    let message: [opcode: number, payload: Buffer] | undefined;
    try {
      message = this.#farewell || this.#failure ? undefined : this.#reader.next();
      if (message) this.#receive(...message);
    } catch (error) {
      this.#sendClose(message?.[0] === opcodes.text ? codes.invalidText : codes.protocolError);
      this.#fail(error as Error);
    }
    this.#isDelivering = message !== undefined;
    if (message) queueCompletion(() => this.#readNext(socket));
    else socket.resume();
  }

  #receive(opcode: number, payload: Buffer): void {
    if (opcode === opcodes.close) {
      const code = payload.length < 2 ? undefined : payload.readUInt16BE(0);
      if (payload.length > 0 && !mayBeSent(code ?? 0)) throw new Error('the server sent an invalid close code');
      this.#farewell = { code: code ?? codes.none, reason: decode(payload.subarray(2)) };
      this.#sendClose(code);
    } else if (opcode === opcodes.ping) {
      if (!this.#hasSentClose && this.#socket?.writable) this.#socket.write(encodeFrame(opcodes.pong, payload));
    } else if (opcode !== opcodes.pong && this.#state === states.OPEN) {
      const toBinary = () => (this.#binaryType === 'blob' ? new Blob([payload]) : new Uint8Array(payload).buffer);
      const data = opcode === opcodes.text ? decode(payload) : toBinary();
      this.dispatchEvent(new MessageEvent('message', { data, origin: this.#origin }));
    }
  }

  #fail(error: Error): void {
    if (this.#failure || this.#state === states.CLOSED) return;
    this.#failure = error;
    this.#state = states.CLOSING;
    this.#request.destroy();
    if (this.#socket) this.#socket.destroy();
    else nextTick(() => this.#closed());
  }

  #closed(): void {
    // What came before the end is delivered first.
    if (this.#isDelivering) {
      queueCompletion(() => this.#closed());
      return;
    }
    const wasClean = this.#farewell !== undefined && this.#failure === undefined;
    this.#state = states.CLOSED;
    if (!wasClean) this.dispatchEvent(new ErrorEvent('error', this.#failure ?? new TypeError('')));
    this.dispatchEvent(
      new CloseEvent('close', { wasClean, ...(wasClean ? this.#farewell : { code: codes.abnormal }) }),
    );
  }
}

for (const type of ['open', 'error', 'close', 'message']) defineEventHandler(WebSocket.prototype, type);
defineInterface(WebSocket);
for (const [name, value] of Object.entries(states)) {
  for (const owner of [WebSocket, WebSocket.prototype]) Object.defineProperty(owner, name, { value, enumerable: true });
}
