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
