// The engine's fast paths must notice each of these changes.
function changed(owner, key, descriptor, action) {
  const before = Object.getOwnPropertyDescriptor(owner, key);
  let result;
  Object.defineProperty(owner, key, { configurable: true, ...descriptor });
  try { result = action(); } catch (error) { result = error.name; }
  if (before) Object.defineProperty(owner, key, before);
  else delete owner[key];
  console.log(String(key), result);
}
const uses = () => ['abab'.replace(/a/g, 'x'), 'abab'.match(/b/g), 'a,b'.split(/,/), /a/.test('a'), /a/g.flags];
uses();
changed(RegExp.prototype, 'exec', { value: () => null }, uses);
changed(RegExp.prototype, 'global', { get: () => false }, uses);
changed(RegExp, Symbol.species, { get: () => function () { return /b/y; } }, uses);
console.log('ab'.replace(Object.assign(/a/, { exec: () => null }), 'x'));
try { 'a'.replace(Object.freeze(/a/g), ''); } catch (error) { console.log(error.name); }
const moving = /a/g;
console.log('aaa'.replace(moving, (_, at) => `${at}${moving.test('ba')}${moving.lastIndex}`), moving.lastIndex);

class Row extends Array {}
changed(Array, Symbol.species, { get: () => Row }, () => [[1, 2].slice(1), [1, 2].splice(1), [1].map(String)]);
changed(Array.prototype, 'constructor', { value: Row }, () => [1, 2].slice(1) instanceof Row);
console.log(Object.assign([1, 2], { constructor: Row }).slice(1), Row.of(1, 2).splice(0, 1));
for (const lock of [Object.freeze, Object.seal, Object.preventExtensions]) {
  console.log(['shift', 'unshift', 'pop', 'push'].map((method) => {
    try { return lock([1, 2])[method](0); } catch (error) { return error.name; }
  }));
}
changed(Array.prototype, Symbol.isConcatSpreadable, { value: false }, () => [1].concat([2]));
changed(Object.prototype, 1, { set() {} }, () => JSON.stringify(Object.keys(new Array(3).fill(0))));
changed(Object.prototype, 'taken', { set() {} }, () => [Object.assign({ a: 1 }, { taken: 1 }), { a: 1, ...{ taken: 1 } }]);
console.log([[], [1], [-2], [1.5], [undefined], [-9]].map((from) => Int8Array.of(1, -1, 2, -1).lastIndexOf(-1, ...from)));
const holed = [1.5, 2.5, 3.5];
holed.pop();
holed.length += 2;
holed.push('end');
const sized = new Array(3);
sized.push(1);
console.log(holed, sized);

changed(Object.prototype, 'toJSON', { value: () => 'object' }, () => JSON.stringify([{}]));
changed(Array.prototype, 'toJSON', { value: () => 'array' }, () => JSON.stringify({ a: [] }));
changed(Object.prototype, 'caught', { set() {} }, () => {
  const object = {};
  object[['cau', 'ght'].join('')] = 1;
  return [object, JSON.parse('{"caught":1}')];
});
const cycle = { list: [] };
cycle.list.push(cycle);
try { JSON.stringify(cycle); } catch (error) { console.log(error.name); }
console.log(JSON.stringify(JSON.parse(`${'['.repeat(300)}${']'.repeat(300)}`)).length);

// A key whose object has gone is still interned, and must not be changed in place.
const grown = Object.keys({ [`${Math.sign(1)}key`]: 1 })[0] + 's';
console.log({ [grown]: 1 }[['1', 'keys'].join('')], new Map([[grown, 2]]).get(['1', 'keys'].join('')));
