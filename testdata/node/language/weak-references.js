// A WeakRef outlasts a short script, but gives its target up when the heap grows.
const turn = () => new Promise((resolve) => setTimeout(resolve, 10));
const finalized = [];
const registry = new FinalizationRegistry((name) => finalized.push(name));
const held = { name: 'held' };
function watch(name, target) {
  registry.register(target, name);
  return new WeakRef(target);
}
const cyclic = () => {
  const target = {};
  return Object.assign(target, { target });
};
const references = [watch('plain', {}), watch('cyclic', cyclic()), watch('held', held)];
await turn();
console.log(references.map((reference) => typeof reference.deref()), finalized);

const ballast = [];
for (let turns = 0; finalized.length < 2 && turns < 1000; turns++) {
  if (ballast.length < 20) ballast.push(new ArrayBuffer(8 << 20));
  await turn();
}
console.log(references.map((reference) => reference.deref()), finalized.sort(), held, registry);
