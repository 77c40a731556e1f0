// Channels between parts of a script. What carries them to other threads is in workers/bridge.ts.

import { setImmediate } from '../../timers.ts';
import { inspectAs, customInspect, type InspectOptions } from '../inspect/inspect.ts';
import { cloneWithTransfer, transferSteps, structuredClone } from './clone.ts';
import { defineEventHandler, Event, type EventInit, EventTarget, listenersOf, tableOf } from './event-target.ts';
import { checkInternalUse, defineInterface, domException, internalUse, missingArguments } from './interface.ts';

interface MessageEventInit extends EventInit {
  data?: unknown;
  origin?: string;
  lastEventId?: string;
  source?: MessagePort | null;
  ports?: Iterable<MessagePort>;
}

export class MessageEvent extends Event {
  readonly #init: Required<Omit<MessageEventInit, keyof EventInit>>;

  constructor(type: string, init: MessageEventInit | null = null) {
    super(type, init);
    const { data = null, origin = '', lastEventId = '', source = null, ports = [] } = init ?? {};
    this.#init = { data, origin: `${origin}`, lastEventId: `${lastEventId}`, source, ports: Object.freeze([...ports]) };
  }

  get data(): unknown {
    return this.#init.data;
  }

  get origin(): string {
    return this.#init.origin;
  }

  get lastEventId(): string {
    return this.#init.lastEventId;
  }

  get source(): MessagePort | null {
    return this.#init.source;
  }

  get ports(): Iterable<MessagePort> {
    return this.#init.ports;
  }
}

export type Message = { data: unknown; ports: MessagePort[] } | 'close';
type Listener = (value?: unknown) => unknown;

/** One end of a channel. It outlives its port when that is transferred. */
export class End {
  readonly queue: Message[] = [];
  peer: End | undefined;
  port: MessagePort | undefined;
  started = false;
  #scheduled = false;

  receive(message: Message): void {
    this.queue.push(message);
    this.wake();
  }

  /** An end that stands for one in another thread passes on what has arrived from there. */
  pull(): void {}

  /** Only a port that another thread can send to ever keeps the script alive. */
  hold(_referenced: boolean): void {}

  wake(): void {
    if (this.#scheduled || this.queue.length === 0) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      // Each message has a turn of its own, so that promises settle between them.
      const count = this.queue.length;
      this.#deliverNext();
      for (let i = 1; i < count; i++) setImmediate(() => this.#deliverNext());
    });
  }

  #deliverNext(): void {
    if (!this.started && this.queue[0] !== 'close') return;
    const message = this.queue.shift();
    if (message === 'close') this.port?.dispatchEvent(new Event('close'));
    else if (message !== undefined) this.port?.dispatchEvent(new MessageEvent('message', message));
    if (this.port?.listenerCount('message') === 0) this.port.unref();
  }
}

export let receiveMessageOnPort: (port: MessagePort) => { message: unknown } | undefined;
export let endOf: (port: MessagePort) => End;

export class MessagePort extends EventTarget {
  #end: End;
  #referenced = false;
  /** For each listener added with on or once, the event listener that stands for it. */
  readonly #adapters = new Map<string, Map<Listener, (event: Event) => unknown>>();

  static {
    endOf = (port) => port.#end;
    receiveMessageOnPort = (port) => {
      const { queue, peer } = port.#end;
      peer?.pull();
      return typeof queue[0] === 'object' ? { message: (queue.shift() as { data: unknown }).data } : undefined;
    };
  }

  constructor(token: unknown, end: End) {
    checkInternalUse(token);
    super();
    this.#end = end;
    end.port ??= this;
  }

  postMessage(...args: [value: unknown, transfer?: Iterable<unknown> | { transfer?: Iterable<unknown> }]): void {
    if ((args as unknown[]).length === 0) throw missingArguments('value');
    const options = args[1] ?? [];
    const transfer = [...(Symbol.iterator in options ? options : (options.transfer ?? []))];
    if (transfer.includes(this)) throw domException('Transfer list contains source port', 'DataCloneError');
    const { value, transferred } = cloneWithTransfer(args[0], transfer);
    this.#end.peer?.receive({ data: value, ports: transferred.filter((item) => item instanceof MessagePort) });
  }

  start(): void {
    this.#end.started = true;
    this.#end.wake();
  }

  close(callback?: Listener): void {
    if (typeof callback === 'function') this.once('close', callback);
    const end = this.#end;
    const { peer } = end;
    if (peer === undefined) return;
    end.peer = undefined;
    peer.peer = undefined;
    end.queue.length = 0;
    end.receive('close');
    peer.receive('close');
  }

  ref(): void {
    this.#referenced = true;
    this.#end.peer?.hold(true);
  }

  unref(): void {
    this.#referenced = false;
    this.#end.peer?.hold(false);
  }

  hasRef(): boolean {
    return this.#referenced;
  }

  override addEventListener(...args: Parameters<EventTarget['addEventListener']>): void {
    super.addEventListener(...args);
    if (args[0] !== 'message') return;
    this.ref();
    this.start();
  }

  override removeEventListener(...args: Parameters<EventTarget['removeEventListener']>): void {
    super.removeEventListener(...args);
    if (args[0] === 'message' && this.listenerCount('message') === 0) this.unref();
  }

  on(type: string, listener: Listener): this {
    return this.#listen(type, listener, false);
  }

  addListener(type: string, listener: Listener): this {
    return this.#listen(type, listener, false);
  }

  once(type: string, listener: Listener): this {
    return this.#listen(type, listener, true);
  }

  off(type: string, listener: Listener): this {
    const adapters = this.#adapters.get(type);
    this.removeEventListener(type, adapters?.get(listener) ?? listener);
    adapters?.delete(listener);
    // Messages wait while nobody listens.
    if (type === 'message' && this.listenerCount(type) === 0) this.#end.started = false;
    return this;
  }

  removeListener(type: string, listener: Listener): this {
    return this.off(type, listener);
  }

  removeAllListeners(type?: string): this {
    for (const name of type === undefined ? this.eventNames() : [type]) {
      this.#adapters.delete(name);
      for (const listener of listenersOf(this, name)) this.off(name, listener as Listener);
    }
    return this;
  }

  emit(type: string, data: unknown): boolean {
    const heard = this.listenerCount(type) > 0;
    this.dispatchEvent(new MessageEvent(type, { data }));
    return heard;
  }

  listenerCount(type: string): number {
    return listenersOf(this, type).length;
  }

  eventNames(): string[] {
    return [...tableOf(this).byType.keys()].filter((type) => this.listenerCount(type) > 0);
  }

  getMaxListeners(): number {
    return tableOf(this).limit;
  }

  setMaxListeners(limit: number): void {
    tableOf(this).limit = limit;
  }

  #listen(type: string, listener: Listener, once: boolean): this {
    const adapters = this.#adapters.get(type) ?? new Map();
    if (adapters.has(listener)) return this;
    const adapter = (event: Event): unknown => {
      if (once) this.off(type, listener);
      return listener.call(this, event instanceof MessageEvent ? event.data : event);
    };
    this.#adapters.set(type, adapters.set(listener, adapter));
    this.addEventListener(type, adapter);
    return this;
  }

  [transferSteps](): [MessagePort, () => void] {
    const end = this.#end;
    const successor = new MessagePort(internalUse, end);
    const commit = (): void => {
      end.port = successor;
      end.started = false;
      end.peer?.hold(false);
      this.#end = Object.assign(new End(), { port: this });
      this.#end.receive('close');
    };
    return [successor, commit];
  }
}

export class MessageChannel {
  readonly port1: MessagePort;
  readonly port2: MessagePort;

  constructor() {
    const [first, second] = [new End(), new End()];
    first.peer = second;
    second.peer = first;
    this.port1 = new MessagePort(internalUse, first);
    this.port2 = new MessagePort(internalUse, second);
  }
}

const openChannels = new Set<BroadcastChannel>();
const referencedChannels = new Set<BroadcastChannel>();

/** How broadcasts reach the channels of this thread, and those of others once there are any. */
export const broadcasts = {
  deliver(name: string, message: unknown, sender?: BroadcastChannel): void {
    for (const channel of openChannels) {
      if (channel === sender || channel.name !== name) continue;
      setImmediate(() => {
        if (openChannels.has(channel))
          channel.dispatchEvent(new MessageEvent('message', { data: structuredClone(message) }));
      });
    }
  },
  passOn(_name: string, _message: unknown): void {},
  hold(_referenced: boolean): void {},
};

export class BroadcastChannel extends EventTarget {
  readonly #name: string;

  constructor(...args: [name: unknown]) {
    if ((args as unknown[]).length === 0) throw missingArguments('name');
    super();
    this.#name = `${args[0]}`;
    openChannels.add(this);
    this.ref();
  }

  get name(): string {
    return this.#name;
  }

  postMessage(...args: [message: unknown]): void {
    if ((args as unknown[]).length === 0) throw missingArguments('message');
    if (!openChannels.has(this)) throw domException('BroadcastChannel is closed.', 'InvalidStateError');
    const message = structuredClone(args[0]);
    broadcasts.deliver(this.#name, message, this);
    broadcasts.passOn(this.#name, message);
  }

  close(): void {
    openChannels.delete(this);
    this.unref();
  }

  ref(): this {
    if (openChannels.has(this)) referencedChannels.add(this);
    broadcasts.hold(referencedChannels.size > 0);
    return this;
  }

  unref(): this {
    referencedChannels.delete(this);
    broadcasts.hold(referencedChannels.size > 0);
    return this;
  }

  [customInspect](depth: number, options: InspectOptions): string {
    return inspectAs('BroadcastChannel', { name: this.#name, active: openChannels.has(this) }, depth, options);
  }
}

defineInterface(MessageEvent);
defineInterface(MessagePort);
for (const { prototype } of [MessagePort, BroadcastChannel]) {
  defineEventHandler(prototype, 'message');
  defineEventHandler(prototype, 'messageerror');
}
