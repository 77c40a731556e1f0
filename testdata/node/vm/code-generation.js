const vm = require('vm');

const context = vm.createContext({}, { codeGeneration: { strings: false } });
for (const code of [
  'eval("1")', '(0, eval)("1")', 'eval(1)', 'Function("")', 'new (() => {}).constructor("")', '(async () => {}).constructor("")',
  'Object.getPrototypeOf((function* () {}).constructor)("")', '(async function* () {}).constructor("")',
  '(() => {}) instanceof Function && Object.constructor === Function',
]) {
  try {
    console.log(vm.runInContext(code, context));
  } catch (error) {
    console.log(error.name, error.message);
  }
}
for (const lineOffset of [0, 4]) {
  const stack = vm.compileFunction('\nreturn new Error().stack', [], { filename: 'f.js', lineOffset })();
  console.log(/f\.js:\d+/.exec(stack)[0]);
}
console.log(vm.runInNewContext('eval("1 + 1")'));
