const events = require('node:events');
const util = require('node:util');
const { EventEmitter } = events;
const attempt = (f) => { try { console.log(f()); } catch (e) { console.log(e.name, e.code, e.message); } };

const e = new EventEmitter();
console.log(e);
e.on('newListener', (name, f) => console.log('new', name, f.name));
e.on('removeListener', (name, f) => console.log('removed', name, f.name));
function a(...args) { console.log('a', args, this === e); }
function b() { console.log('b'); e.off('x', a); }
e.on('x', a).prependOnceListener('x', b).once('y', a);
console.log(e.eventNames(), e.listeners('x'), e.rawListeners('y'), e.listenerCount('x', b));
console.log(e.emit('x', 1, 2), e.emit('x'), e.emit('y'), e.emit('y'));
e.on('z', a).on('z', b).removeAllListeners();
attempt(() => e.emit('error', 'text'));
attempt(() => e.emit('error'));
attempt(() => e.emit('error', { a: 1 }));
attempt(() => e.on('x', 5));
attempt(() => e.setMaxListeners(-1));
attempt(() => { events.defaultMaxListeners = 'a'; });
attempt(() => events.getEventListeners({}, 'a'));
e.on(events.errorMonitor, (error) => console.log('monitor', error.message));
attempt(() => e.emit('error', new RangeError('seen')));

function Old() { EventEmitter.call(this); }
util.inherits(Old, EventEmitter);
console.log(new Old().on('a', a));
const mixed = Object.assign({}, EventEmitter.prototype);
mixed.on('m', () => console.log('mixed in')).emit('m');
class Shop extends EventEmitter { stock = 1; }
console.log(new Shop(), Object.keys(events).sort().join());

process.removeAllListeners('warning');
process.on('warning', (w) => console.log(w.name, w.message, w.count));
const crowded = new Shop().setMaxListeners(1);
for (let i = 0; i < 3; i++) crowded.on('sale', () => {});

(async () => {
  const capturing = new EventEmitter({ captureRejections: true });
  capturing.on('go', async () => { throw new Error('async'); }).emit('go');
  console.log((await events.once(capturing, 'error'))[0].message);
  const controller = new AbortController();
  setImmediate(() => controller.abort('why'));
  await events.once(e, 'never', { signal: controller.signal }).catch((x) => console.log(x.name, x.code, x.cause));
  setImmediate(() => { e.emit('n', 1); e.emit('n', 2, 3); e.emit('done'); });
  for await (const args of events.on(e, 'n', { close: ['done'] })) console.log(args);
  setImmediate(() => { e.emit('n', 4); e.emit('error', new Error('stop')); });
  try { for await (const args of events.on(e, 'n')) console.log(args); } catch (x) { console.log(x.message); }
  console.log(e.eventNames());
  const resource = new events.EventEmitterAsyncResource({ name: 'job' });
  resource.on('a', (v) => console.log(v, resource.asyncResource.eventEmitter === resource)).emit('a', 1);
})();
