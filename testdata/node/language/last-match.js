const state = () => [RegExp.$1, RegExp.$2, RegExp.$9, RegExp.lastMatch, RegExp['$&'], RegExp.lastParen, RegExp.leftContext, RegExp.rightContext, RegExp.input];
for (const match of [
  () => /(\d+)-(x)?/.test('a 12- b'),
  () => /(nope)/.test('a'),
  () => 'k=v;l=w;'.replace(/(\w)=(\w)/g, '$2'),
  () => 'one two'.match(/t(w)o/),
  () => 'yyyy-MM'.replace(/(M+)/, () => RegExp.$1.length),
]) {
  console.log(String(match()));
  console.log(JSON.stringify(state()));
}

// Any alias will do, and neither the result nor the pattern can be changed after the match.
const R = globalThis['Reg' + 'Exp'];
const read = () => JSON.stringify(['$1', '$&', '$`', "$'", '$+', '$_'].map((name) => R[name]));
const global = /(?<=a)(b)(c)?/gi;
for (const match of [
  () => global.exec('€ aB abc').fill('changed'),
  () => global.exec('€ aB abc') && global.lastIndex,
  () => global.exec('€ aB abc'),
  () => 'a1b22c'.replace(/(\d)+/g, ''),
  () => 'x, y;z'.split(/([,;]) ?/),
  () => 'one\ntwo'.search(/^t(.)/m),
  () => [...'😀a😀b'.matchAll(/(\p{L})/gv)].length,
  () => new (class extends R {})('(q+)').test({ toString: () => 'aqqa' }),
]) {
  const result = String(match());
  const [first, second] = [read(), read()];
  console.log(result, first, first === second);
}
