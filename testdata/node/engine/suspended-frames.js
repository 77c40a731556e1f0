// A suspended function that only a closure of its own can wake must survive the cycle collector.
const wakers = [];
async function plain() {
  let wake;
  wakers.push(() => wake('async function'));
  console.log(await new Promise((resolve) => { wake = resolve; }));
}
async function* generator() {
  let wake;
  wakers.push(() => wake('async generator'));
  yield await new Promise((resolve) => { wake = resolve; });
}
function* holding(inCycle) {
  const held = { text: 'generator' };
  wakers.push(() => console.log(held.text, inCycle));
  const sent = yield;
  if (inCycle) held.self = sent;
  yield;
}
plain();
generator().next().then(({ value }) => console.log(value));
for (const inCycle of [false, true]) {
  const owner = { iterator: holding(inCycle) };
  owner.self = owner;
  owner.iterator.next();
  owner.iterator.next(inCycle && owner);
}
setTimeout(() => {
  const kept = [];
  for (let i = 0; i < 200_000; i++) kept.push({ i });
  for (const wake of wakers) wake();
}, 1);
