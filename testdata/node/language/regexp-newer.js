const date = /(?<year>\d{4})-(?<month>\d\d)|(?<month>\d\d)\/(?<year>\d{4})/d;
for (const text of ['2024-06', '06/2024']) {
  console.log(date.exec(text).groups, date.exec(text).indices.groups, text.replace(date, '$<month>.$<year>'));
}
console.log(['aa', 'bb', 'ab'].map((text) => /^(?:(?<x>a)|(?<x>b))\k<x>$/.test(text)));

const mixed = /(?-i:a)b/i;
console.log(mixed, mixed.flags, mixed.ignoreCase, new RegExp(mixed).test('aB'), mixed.test('AB'), RegExp.lastMatch);
console.log('Straße ſ K k ÉΣς'.match(/(?i:[a-zéσ]+)/g), 'ſ K k 𐐀'.match(/(?i:[a-z𐐨])/gu));
console.log('a\nb'.match(/(?m:^.$)/g), /a(?s:.)b/.test('a\nb'), /(?-m:^b)/m.test('a\nb'), /(?i:[\p{Lu}--B])/v.test('a'));
for (const pattern of ['(?ii:a)', '(?i-i:a)', '(?-:a)', '(?i--m:a)', '(?x:a)', '(?i:a', '(?<a>x)(?<a>z)']) {
  try { new RegExp(pattern); } catch (error) { console.log(error.message); }
}

// Each turn of a loop forgets what the last one captured.
for (const pattern of [/(?:(a)|(b))*/, /(?:(a)|(b))+?$/, /(?:(a)|(b)){2}/, /(?:(?:(a)|(b))+c?){1,3}/, /(?:\2(a)(b)?)+/]) {
  console.log(pattern.exec('abab').slice(), pattern.exec('ba').slice());
}
console.log(/(?:(?<x>a)|(?<x>b))+/.exec('ba').groups, /(?<=(?:(a)|(b))+)c/.exec('abc').slice());
