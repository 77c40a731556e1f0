// process.env is an ordinary object to whatever copies it, and its variables steer the console.
const util = require('util');

process.env.A = 1;
console.log(structuredClone(process.env).A);
console.log(util.types.isProxy(process.env), util.inspect(process.env, { showProxy: true })[0]);
process.env.FORCE_COLOR = '1';
console.log([1], 'text', 2);
new console.Console(process.stdout).log(null);
delete process.env.FORCE_COLOR;
console.log([1]);

process.throwDeprecation = true;
process.on('uncaughtException', (error) => console.log(error.name, error.message));
util.deprecate(() => {}, 'old')();
