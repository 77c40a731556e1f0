// The IPC channel between a parent and a child that it has forked. Both sides use the same code.

import { setImmediate } from '../../timers.ts';
import { asBuffer } from '../buffer/buffer.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import type { Link } from '../process/link.ts';
import { unsupported } from '../unsupported.ts';
import { errnoException } from '../util/system-errors.ts';
import { deserialize, serialize } from '../v8/serializers.ts';

export type Serialization = 'json' | 'advanced';
type Callback = (error: Error | null) => void;

export interface Connected {
  connected: boolean;
  channel: Record<'ref' | 'unref' | 'refCounted' | 'unrefCounted', () => void> | null;
  send(message: unknown, ...rest: unknown[]): boolean;
  disconnect(): void;
}

const brokenPipe = -32;
const messageTypes = ['string', 'object', 'number', 'boolean'];

/** Gives `process` or a ChildProcess its send, disconnect and the events that go with them. */
export class Channel {
  readonly #target: EventEmitter & Connected;
  readonly #link: Link;
  readonly #isAdvanced: boolean;
  /** Messages that arrived while nobody listened. */
  readonly #unheard: unknown[] = [];
  #isReferenceExplicit = false;
  /** Counts the listeners and others that want the channel to keep the process alive. */
  #references = 0;

  constructor(target: EventEmitter, link: Link, serialization: Serialization) {
    const setter = (referenced: boolean) => (): void => {
      this.#isReferenceExplicit = true;
      link.setRef(referenced);
    };
    this.#link = link;
    this.#isAdvanced = serialization === 'advanced';
    this.#target = Object.assign(target, {
      connected: true,
      channel: {
        ref: setter(true),
        unref: setter(false),
        refCounted: () => this.#count(1),
        unrefCounted: () => this.#count(-1),
      },
      send: (message: unknown, ...rest: unknown[]) => this.#send(message, rest),
      disconnect: () => this.#disconnect(),
    });
    target.on('newListener', (name: unknown) => {
      if (name === 'message' && this.#unheard.length > 0) nextTick(() => this.#deliverUnheard());
    });
    link.whenReady(() => this.#receive());
  }

  /** Whether messages may still come. */
  get isOpen(): boolean {
    return this.#link.isOpen;
  }

  /** Makes the channel keep the process alive only while something listens to it, as it does in a child. */
  holdOnlyForListeners(): void {
    const follow = (change: number) => (name: unknown) => {
      if (name === 'message' || name === 'disconnect') this.#count(change);
    };
    this.#count(0);
    this.#target.on('newListener', follow(1)).on('removeListener', follow(-1));
  }

  #count(change: number): void {
    this.#references += change;
    if (!this.#isReferenceExplicit) this.#link.setRef(this.#references > 0);
  }

  /** Each message has a turn of its own, so that promises settle between them. */
  #receive(): void {
    const parcel = this.#link.take();
    if (parcel === undefined) {
      this.#link.whenReady(() => this.#receive());
    } else if (parcel === null) {
      if (this.#target.connected) this.#disconnect();
    } else {
      setImmediate(() => this.#receive());
      const bytes = asBuffer(parcel[0]);
      this.#unheard.push(this.#isAdvanced ? deserialize(bytes) : JSON.parse(bytes.toString()));
      this.#deliverUnheard();
    }
  }

  #deliverUnheard(): void {
    while (this.#unheard.length > 0 && this.#target.listenerCount('message') > 0) {
      this.#target.emit('message', this.#unheard.shift(), undefined);
    }
  }

  #send(message: unknown, rest: unknown[]): boolean {
    const callback = rest.find((argument) => typeof argument === 'function') as Callback | undefined;
    if (message === undefined)
      throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "message" argument must be specified');
    if (!messageTypes.includes(typeof message)) {
      throw invalidArgType('message', 'one of type string, object, number, or boolean', message);
    }
    if (rest[0] && rest[0] !== callback) unsupported('sending a socket or a server to another process');
    let error: Error | null = null;
    if (!this.#target.connected) error = nodeError(Error, 'ERR_IPC_CHANNEL_CLOSED', 'Channel closed');
    else if (!this.#link.post(this.#isAdvanced ? serialize(message) : JSON.stringify(message))) {
      error = errnoException(brokenPipe, 'write');
    }
    if (callback !== undefined) nextTick(callback, error);
    else if (error !== null) nextTick(() => this.#target.emit('error', error));
    return error === null;
  }

  #disconnect(): void {
    const target = this.#target;
    if (!target.connected) {
      target.emit('error', nodeError(Error, 'ERR_IPC_DISCONNECTED', 'IPC channel is already disconnected'));
      return;
    }
    target.connected = false;
    target.channel = null;
    this.#link.close();
    nextTick(() => target.emit('disconnect'));
  }
}
