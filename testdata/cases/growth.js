// Each case uses common built-ins on an input of size n, in a way that takes Node time roughly in proportion to n.
// A case returns something short that depends on its work. growth_test.go and bench/growth run them at two sizes.
const assert = require('node:assert');
const { EventEmitter } = require('node:events');
const { Readable } = require('node:stream');
const util = require('node:util');

const range = (n) => Array.from({ length: n }, (_, i) => i);
const words = (n) => range(n).map((i) => `word${(i * 7919) % 10007}`);
const text = (n) => words(n).join(' ');
const count = (iterable) => { let total = 0; for (const _ of iterable) total++; return total; };
const times = (n, step) => { let total = 0; for (let i = 0; i < n; i++) total += +step(i) || 0; return total; };
const fill = (set, keys) => { for (const key of keys) set.add(key); return keys.filter((key) => set.has(key)).length; };
const keyed = (n) => Object.fromEntries(range(n).map((i) => [`key${i}`, i]));

const cases = {
  anchoredFailure(n) { const s = text(n); return times(n, () => /^#+ /.test(s)); },
  anchoredChoices(n) { const s = text(n); return times(n, () => /^a|^(?:b|c)|(^d)/.test(s)); },
  anchoredReplace(n) { const s = text(n); return times(n, () => s.replace(/^\s+/, '').length); },
  endAnchor(n) { const s = text(n); return times(n, () => /\n$/.test(s)); },
  tokenizeBySlice(n) {
    let s = text(n), total = 0;
    for (let m; (m = /^\d+/.exec(s) ?? /^(\w+) ?/.exec(s)); s = s.substring(m[0].length)) total++;
    return total;
  },
  tokenizeWideText(n) { let s = `${text(n)}€`, total = 0; for (; s; s = s.slice(9)) total++; return total; },
  tokenizeByReplace(n) { let s = text(n), total = 0; for (; s; s = s.replace(/^\w+ ?/, '')) total++; return total; },
  stickyTokens(n) { const s = text(n), r = /\w+ ?/y; let total = 0; while (r.test(s)) total++; return total; },
  matchAll(n) { return count(text(n).matchAll(/(\w)(\d+)/g)); },
  replaceGlobal(n) { return text(n).replace(/\d+/g, (digits) => digits * 2).replaceAll('or', '$&$&').length; },
  splitByPattern(n) { return text(n).split(/\s+/).length; },
  splitWithLimit(n) { const s = text(n); return times(n, () => s.split(' ', 1).length); },
  concatMethod(n) { let s = ''; for (const word of words(n)) s = s.concat(word, ' '); return s.length; },
  appendOperator(n) { let s = ''; for (const word of words(n)) s += word; return s.length; },
  prependOperator(n) { let s = ''; for (const word of words(n)) s = word + s; return s.length; },
  appendTemplate(n) { let s = ''; for (const word of words(n)) s = `${s} ${word}`; return s.length; },
  appendProperty(n) { const o = { s: '' }; for (const word of words(n)) o.s += `${word}€`; return o.s.length; },
  readAppended(n) { let s = ''; for (const word of words(n)) s += word; return times(n, (i) => s.charCodeAt(i)); },
  compareAppended(n) { let s = ''; return times(n, () => (s += 'some text') === 'other'); },
  longStringAsKey(n) { const s = text(n), map = new Map([[s, 1]]); return times(n, () => map.get(s)); },
  compareLongStrings(n) { const a = `a${text(n)}`.trim(), b = `b${text(n)}`.trim(); return times(n, () => a < b); },
  sameLongString(n) { const s = text(n), t = s; return times(n, () => s === t); },
  indexOfFrom(n) { const s = text(n); let total = 0; for (let i = 0; (i = s.indexOf(' ', i) + 1); ) total++; return total; },
  startsWith(n) { const s = text(n); return times(n, (i) => s.startsWith('word', i) + s.endsWith('x')); },
  trimLong(n) { const s = ` ${text(n)} `; return times(n, () => s.trim().length); },
  stringMethods(n) { return [...text(n).toUpperCase().normalize('NFD').padEnd(20 * n).repeat(2)].length; },
  shift(n) { const a = range(n); return times(n, () => a.shift()); },
  queue(n) { const a = range(n); return times(3 * n, (i) => a.push(i) + a.shift()); },
  unshift(n) { const a = []; return times(n, (i) => a.unshift(i)); },
  spliceFront(n) { const a = range(n); return times(n, () => a.splice(0, 1)[0]); },
  spliceBack(n) { const a = range(n); return times(n, () => a.splice(-1, 1, 1, 2).length); },
  truncate(n) { const a = range(n); return times(n, () => a.length--); },
  fillBackwards(n) { const a = new Array(n); times(n, (i) => (a[n - 1 - i] = i)); return times(n, () => a.pop()); },
  truncateAfterHoles(n) { const a = new Array(n); times(n, (i) => (a[n - 1 - i] = i)); return times(n, () => a.length--); },
  sortOrders(n) { return range(n).sort((a, b) => b - a).sort().length + words(n).sort().length; },
  sortTyped(n) { return Float64Array.from(range(n), (i) => i % 3).sort().length; },
  arrayMethods(n) { return range(n).flatMap((i) => [i, [i]]).flat().concat(range(n)).reverse().join().length; },
  setOfIntegers(n) { return fill(new Set(), range(n)); },
  setOfMultiples(n) { return fill(new Set(), range(n).map((i) => i * 65536)); },
  setOfFractions(n) { return fill(new Set(), range(n).map((i) => i / 4)); },
  setOfTimestamps(n) { return fill(new Set(), range(n).map((i) => 1.7e12 + i * 864e5)); },
  setOfBigInts(n) { return fill(new Set(), range(n).flatMap((i) => [BigInt(i), (BigInt(i) << 70n) + BigInt(i)])); },
  setOfObjects(n) { return fill(new Set(), range(n).map(() => ({}))) + fill(new WeakSet(), range(n).map(() => ({}))); },
  setOfPairs(n) { return fill(new Set(), range(n).map((i) => `${i >> 6},${i & 63}`)); },
  setMethods(n) { const a = new Set(range(n)); return a.union(new Set(words(n))).difference(a).size; },
  mapAsCache(n) {
    const map = new Map(range(n).entries());
    return times(n, (i) => map.delete(map.keys().next().value) + map.set(n + i, i).size);
  },
  clearOften(n) { const set = new Set(range(n)); return times(n, (i) => set.add(i).clear()); },
  weakMapsOfOneKey(n) { const key = {}, maps = range(n).map(() => new WeakMap()); return times(n, (i) => maps[i].set(key, i).delete(key)); },
  groupBy(n) { return Map.groupBy(range(n), (i) => i >> 1).size + Object.keys(Object.groupBy(range(n), (i) => i >> 1)).length; },
  objectKeys(n) { const o = { ...keyed(n) }; let total = 0; for (const key in o) total += o[key]; return total; },
  objectOfIntegers(n) { const o = {}; times(n, (i) => (o[((i * 7919) % 10007) * 1024] = i)); return Object.entries(o).length; },
  deleteKeys(n) { const o = keyed(n); return times(n, (i) => delete o[`key${i}`] + (o[`new${i}`] = 1)); },
  json(n) { return JSON.parse(JSON.stringify([keyed(n), range(n).map((i) => ({ i }))], null, 2), (_, v) => v)[1].length; },
  clone(n) { return structuredClone(new Map(range(n).map((i) => [i, { i }]))).size; },
  equalSets(n) { assert.deepStrictEqual(new Set(range(n)), new Set(range(n).reverse())); return n; },
  equalSetsOfObjects(n) { const make = () => new Set(range(n).map((i) => ({ i }))); return util.isDeepStrictEqual(make(), make()); },
  equalReversedSets(n) { const make = () => range(n).map((i) => [i]); return util.isDeepStrictEqual(new Set(make()), new Set(make().reverse())); },
  equalMaps(n) { const make = () => new Map(range(n).map((i) => [[i], { i }])); return util.isDeepStrictEqual(make(), make()); },
  equalArrays(n) { const make = () => [keyed(n), range(n).map((i) => ({ i }))]; return util.isDeepStrictEqual(make(), make()); },
  inspect(n) { return util.inspect([keyed(n), new Set(range(n))], { maxArrayLength: null }).length; },
  inspectTheStart(n) { const a = range(n); return times(n / 100, () => util.inspect(a).length); },
  bufferPieces(n) { return Buffer.concat(words(n).map((word) => Buffer.from(word))).toString('base64').length; },
  bufferSearch(n) { const b = Buffer.from(text(n)); let total = 0; for (let i = 0; (i = b.indexOf(' ', i) + 1); ) total++; return total; },
  bufferSlices(n) { const b = Buffer.from(text(n)); return times(n, (i) => b.toString('utf8', i, i + 4).length + b.write('ab', i)); },
  bufferViews(n) { let b = Buffer.alloc(n); const all = range(n).map(() => (b = b.subarray(1))); return all.length; },
  searchParams(n) { const p = new URLSearchParams(); times(n, (i) => p.append(`k${i}`, i)); return `${p}`.length; },
  listeners(n) { const e = new EventEmitter().setMaxListeners(0); times(n, () => e.on('x', () => {})); return e.emit('x'); },
  closures(n) { const all = []; for (let i = 0; i < n; i++) all.push(() => i); return times(n, (i) => all[i]()); },
  cycles(n) { const kept = range(n).map(() => ({})); return times(20 * n, () => { const o = {}; o.o = o; }) + kept.length; },
  manyFunctions(n) { return new Function(`${range(n / 4).map((i) => `function f${i}() { return f${i >> 1} }`).join('\n')} return 1`)(); },
  async promises(n) { return (await Promise.all(range(n).map(async (i) => i))).length; },
  async timers(n) { return (await Promise.all(range(n).map((i) => new Promise((done) => setTimeout(done, i % 3))))).length; },
  async clearTimers(n) { return range(n).map((i) => setTimeout(() => {}, 1e3 + i)).map(clearTimeout).length; },
  async ticks(n) { return (await Promise.all(range(n).flatMap(() => [new Promise(process.nextTick), new Promise(setImmediate)]))).length; },
  async bufferedStream(n) {
    const stream = new Readable({ objectMode: true, read() {} });
    for (const item of [...range(n), null]) stream.push(item);
    return (await stream.toArray()).length;
  },
  async webStream(n) {
    const stream = new ReadableStream({ start: (c) => { times(n, (i) => c.enqueue(i)); c.close(); } });
    return (await Array.fromAsync(stream)).length;
  },
  async readLines(n) {
    const input = Readable.from([`${words(n).join('\n')}\n`, ...words(n)]);
    return (await Array.fromAsync(require('node:readline').createInterface({ input }))).length;
  },
};
