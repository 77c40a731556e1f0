// The domain module, on the asynchronous context that AsyncLocalStorage uses. Task runners still depend on it.

import { context, enterContext } from './internal/context.ts';
import { nodeError } from './internal/errors.ts';
import { EventEmitter, type EventName, emitterHooks } from './internal/events/emitter.ts';
import { nextTick } from './internal/loop.ts';
import { failureHooks } from './internal/process/failures.ts';
import { unsupported } from './internal/unsupported.ts';
import process from './process.ts';

type Callback = (this: unknown, ...args: unknown[]) => unknown;
type Member = { domain?: Domain | null };

/** A domain that has been entered. Later callbacks inherit the domain, but not those around it. */
interface Entry {
  domain: Domain;
  outer?: Entry;
}

const current = (): Entry | undefined => context?.get(Domain) as Entry | undefined;

function setCurrent(entry: Entry | undefined): void {
  const next = new Map(context).set(Domain, entry);
  if (entry === undefined) next.delete(Domain);
  enterContext(next.size > 0 ? next : undefined);
}

function attach(member: object, domain: Domain | null): void {
  Object.defineProperty(member, 'domain', { value: domain, writable: true, enumerable: false, configurable: true });
}

/** Tells an error's handler where the error came from. */
function mark(error: unknown, domain: Domain, origin: object): unknown {
  if (Object(error) === error) attach(Object.assign(error as object, origin), domain);
  return error;
}

/** Runs a domain's handler outside it, so that the handler's own errors go to the domains around it. */
function report(domain: Domain, error: unknown): boolean {
  const entry = current();
  while (current()?.domain === domain) setCurrent(current()?.outer);
  const handled = domain.emit('error', error);
  setCurrent(entry);
  return handled;
}

function catchThrown(error: unknown): boolean {
  let listening = current();
  while (listening && listening.domain.listenerCount('error') === 0) listening = listening.outer;
  if (listening === undefined) return false;
  const { domain } = current() as Entry;
  try {
    return report(domain, mark(error, domain, { domainThrown: true }));
  } catch (inHandler) {
    if (catchThrown(inHandler)) return true;
    throw inHandler;
  }
}

const { emit } = EventEmitter.prototype;

function emitInDomain(this: EventEmitter & Member, name: EventName, ...args: unknown[]): boolean {
  const { domain } = this;
  const isError = name === 'error';
  if (!domain || this === process || (isError && this.listenerCount(name) > 0)) return emit.call(this, name, ...args);
  if (!isError) return domain.run(() => emit.call(this, name, ...args)) as boolean;
  const error = args.length > 0 ? args[0] : nodeError(Error, 'ERR_UNHANDLED_ERROR', 'Unhandled error.');
  report(domain, mark(error, domain, { domainEmitter: this, domainThrown: false }));
  return false;
}

/** Scripts that make no domain pay nothing for them. */
function install(): void {
  if (failureHooks.catchThrown) return;
  failureHooks.catchThrown = catchThrown;
  failureHooks.catchRejection = (reason) => current() !== undefined && report((current() as Entry).domain, reason);
  emitterHooks.created = (emitter) => attach(emitter, emitter instanceof Domain ? null : (current()?.domain ?? null));
  EventEmitter.prototype.emit = emitInDomain;
  Object.defineProperty(process, 'domain', { get: () => current()?.domain, set() {} });
}

class Domain extends EventEmitter {
  readonly members: Member[] = [];

  constructor() {
    install();
    super();
  }

  enter(): void {
    const entry: Entry = { domain: this, outer: current() };
    if (entry.outer) nextTick(() => delete entry.outer);
    setCurrent(entry);
  }

  exit(): void {
    let entry = current();
    while (entry && entry.domain !== this) entry = entry.outer;
    if (entry) setCurrent(entry.outer);
  }

  /** After an exception the domain stays entered, which is how that finds it. */
  run(callback: Callback, ...args: unknown[]): unknown {
    return this.bind(callback).apply(this, args);
  }

  bind(callback: Callback): Callback {
    const domain = this;
    function runBound(this: unknown, ...args: unknown[]): unknown {
      domain.enter();
      const result = callback.apply(this, args);
      domain.exit();
      return result;
    }
    attach(runBound, this);
    return runBound;
  }

  intercept(callback: Callback): Callback {
    const [domain, bound] = [this, this.bind(callback)];
    return function runIntercepted(error, ...args) {
      if (!(error instanceof Error)) return bound.apply(this, args);
      return void domain.emit('error', mark(error, domain, { domainBound: callback, domainThrown: false }));
    };
  }

  add(member: Member): void {
    if (member.domain === this) return;
    for (let outer: Domain | null | undefined = this; outer; outer = (outer as Member).domain) {
      if (outer === member) return;
    }
    if (!('emit' in member)) unsupported('adding a timer to a domain');
    member.domain?.remove(member);
    attach(member, this);
    this.members.push(member);
  }

  remove(member: Member): void {
    member.domain = null;
    if (this.members.includes(member)) this.members.splice(this.members.indexOf(member), 1);
  }
}

function createDomain(): Domain {
  return new Domain();
}

export default {
  Domain,
  createDomain,
  create: createDomain,
  get active(): Domain | null | undefined {
    return failureHooks.catchThrown ? current()?.domain : null;
  },
};
