const events = require('node:events');
const attempt = (f) => { try { console.log(f()); } catch (e) { console.log(e.name, e.code, e.message); } };

const target = new EventTarget();
const log = (e) => console.log(e.type, e.detail, e.eventPhase, e.target === target, e.currentTarget === target);
target.addEventListener('a', log);
target.addEventListener('a', log);
target.addEventListener('a', { handleEvent(e) { e.preventDefault(); } }, { once: true });
const event = new CustomEvent('a', { detail: { n: 1 }, cancelable: true });
console.log(target.dispatchEvent(event), event.defaultPrevented, event.currentTarget, event.eventPhase, event.isTrusted);
console.log(target.dispatchEvent(new Event('a', { cancelable: true })), target, String(event));
target.addEventListener('b', (e) => e.stopImmediatePropagation());
target.addEventListener('b', log);
target.dispatchEvent(new Event('b'));
target.addEventListener('grow', () => target.addEventListener('grow', () => console.log('added by the first')));
target.addEventListener('grow', () => console.log('second'));
target.dispatchEvent(new Event('grow'));
attempt(() => new Event());
attempt(() => new Event('a', 1));
attempt(() => target.dispatchEvent({}));
attempt(() => target.addEventListener('a'));
attempt(() => target.addEventListener('a', 1));
attempt(() => new AbortSignal());
attempt(() => AbortSignal.any([1]));
attempt(() => AbortSignal.any(1));
attempt(() => AbortSignal.timeout(-1));
class Store extends EventTarget { items = []; }
console.log(new Store(), { deep: { er: { est: new AbortController() } } }, events.getEventListeners(target, 'a'));

const first = new AbortController();
const any = AbortSignal.any([first.signal, new AbortController().signal]);
target.addEventListener('c', log, { signal: any });
any.onabort = (e) => console.log('any', e.type, e.isTrusted);
first.signal.addEventListener('abort', (e) => { console.log('first', any.aborted); e.stopImmediatePropagation(); });
events.addAbortListener(first.signal, () => console.log('not silenced'));
first.abort();
target.dispatchEvent(new Event('c'));
console.log(first, any.reason === first.signal.reason, any.reason instanceof DOMException);
attempt(() => any.throwIfAborted());
console.log(AbortSignal.abort('r').reason, events.getMaxListeners(any), events.getMaxListeners(target));

process.once('uncaughtException', (e) => console.log('uncaught', e.message));
target.addEventListener('d', () => { throw new Error('from listener'); });
console.log(target.dispatchEvent(new Event('d')));
const timeout = AbortSignal.timeout(1);
const alive = setTimeout(() => {}, 5000);
events.once(timeout, 'abort').then(() => {
  console.log(timeout.reason.name, timeout.reason.message);
  clearTimeout(alive);
});
