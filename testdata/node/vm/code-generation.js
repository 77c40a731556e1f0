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
console.log(vm.runInNewContext('eval("1 + 1")'));
