const domain = require('domain');
const { EventEmitter } = require('events');
const fs = require('fs');

const steps = {
  timer: () => setTimeout(() => { throw new Error('timer'); }),
  nested: () => fs.stat('.', () => process.nextTick(() => { throw new Error('nested'); })),
  direct: () => { throw new Error('direct'); },
  primitive: () => setImmediate(() => { throw 'text'; }),
  rejection: async () => { await null; throw new Error('rejection'); },
  emitter: () => new EventEmitter().emit('error', new Error('emitter')),
  stream: () => fs.createReadStream('missing'),
  intercept: (d) => fs.readFile('missing', d.intercept(() => console.log('not reached'))),
  added(d) {
    d.add(outside);
    d.exit();
    outside.on('x', () => { throw new Error(`added ${process.domain === d} ${d.members.length}`); }).emit('x');
  },
  inner() {
    domain.create().on('error', (error) => { throw new Error(`again ${error.message}`); }).run(() => {
      throw new Error('inner');
    });
  },
};
const outside = new EventEmitter();
const names = Object.keys(steps);

function next() {
  const name = names.shift();
  if (name === undefined) return finish();
  const d = domain.create().on('error', (error) => {
    console.log(name, error.message ?? error, error.domainThrown, error.domain === d, Object.keys(Object(error)));
    console.log(process.domain === d);
    setImmediate(next);
  });
  d.run(steps[name], d);
}

function finish() {
  const d = domain.create();
  console.log(d.run((a) => [a, process.domain === d, domain.active === d], 1), process.domain === d);
  console.log(d.bind(function (a) { return this.n + a; }).call({ n: 1 }, 2), d.intercept((...rest) => rest)(null, 1));
  process.on('uncaughtException', (error) => console.log('uncaught', error.message));
  d.run(() => setImmediate(() => { throw new Error('no listener'); }));
}

setImmediate(next);
