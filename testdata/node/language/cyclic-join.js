const own = [1, 2];
own.push(own);
console.log(own.join('-'), String(own), `${[own, [own]]}`, own.toLocaleString());

const a = ['a'], b = ['b', a];
a.push(b, b);
console.log(`${a} | ${b}`, [a, b].sort().length, a == 'a,b,,b,');

const like = { length: 2, 0: 'x', toString() { return [].join.call(this, '+'); } };
like[1] = like;
console.log(`${like}`);

// A join that throws is over.
let fails = true;
const shaky = [1, [{ toString() { if (fails) throw new Error('once'); return 'fine'; } }]];
try { shaky.join(); } catch (error) { console.log(error.message); }
fails = false;
console.log(shaky.join());

let deep = [0];
for (let i = 0; i < 1e5; i++) deep = [deep];
try { deep.join(); } catch (error) { console.log(error.name); }
console.log(own.join(), [[[[1, 2]], 3]].join(';'));
