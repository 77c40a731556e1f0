// A stack's heading and the names of its frames.
const names = (holder, count = 2) =>
  holder.stack
    .split('\n')
    .slice(0, count + 1)
    .map((line) => line.replace(/ \(.*|(?<=at )\S*:\d+$/, '').trim());

class Named extends Error {
  constructor(message) {
    super(message);
    this.name = 'Named';
  }
}
class Deeper extends Named {
  name = 'Deeper';
}
class Plain extends Error {}
function inner(Kind) {
  return [new Kind('m')][0];
}
function outer(Kind) {
  return [inner(Kind)][0];
}
for (const Kind of [Error, Named, Deeper, Plain]) console.log(names(outer(Kind)));

const changed = new Error('first');
changed.message = 'second';
console.log(names(changed, 0));
changed.message = 'third';
console.log(names(changed, 0), names(Object.create(changed), 0), names(Object.freeze(new Error('frozen')), 0));
changed.stack = 'mine';
console.log(changed.stack, Object.keys(changed));
console.log(Reflect.ownKeys(new Error('a', { cause: 1 })), Reflect.ownKeys(new AggregateError([], 'a', { cause: 1 })));

function capture(holder, above) {
  Error.captureStackTrace(holder, above);
  return holder;
}
function via(holder, above) {
  return [capture(holder, above)][0];
}
console.log(names(via({})), names(via({ name: 'N', message: 'M' }, capture), 1), names(via({}, outer)), Object.keys(via({})));
for (const holder of [5, Object.freeze({})]) {
  try {
    via(holder);
  } catch (error) {
    console.log(String(error));
  }
}

for (const limit of [0, 1, 2]) {
  Error.stackTraceLimit = limit;
  console.log(Error.stackTraceLimit, names(outer(Deeper), 10));
}
Error.stackTraceLimit = undefined;
console.log(new Error('none').stack);
Error.stackTraceLimit = 30;
const nest = (depth) => (depth ? [nest(depth - 1)][0] : new Error('deep'));
console.log(names(nest(40), 100).length);
Error.stackTraceLimit = 10;

class Maker {
  constructor() {
    this.error = [1].map(function each() {
      return [new Error('made')][0];
    })[0];
  }
}
console.log(names(new Maker().error, 3));
try {
  JSON.parse('{');
} catch (error) {
  console.log(names(error, 1));
}

const usual = Error.prepareStackTrace;
let calls = 0;
Error.prepareStackTrace = (error, sites) => [++calls, error.message, sites[0].getFunctionName(), typeof new Error().stack];
try {
  throw outer(Named);
} catch (error) {
  console.log(calls, error.stack, error.stack);
}
Error.prepareStackTrace = usual;
