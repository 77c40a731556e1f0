const text = 'aZé_ 19-&ſK😀😎Αθ中abc\n\ud83d';
const patterns = String.raw`. \p{L}+ \P{L} [\p{L}--[a-zA-Z]] [\p{L}&&\p{sc=Latin}]+ [\w--\d--_] [[a-z]&&[^aeiou]&&\w] [^[a-z][0-9]] [^\p{L}--\p{Lu}]
  [[😀-😎]--😎] [\q{abc|ab|_}\d] [\q{abc|ab}--\q{abc}] [\q{ab|b}&&\q{ab}] [\q{|a}] (?<=[\p{L}--[a-z]]). [\-\&\n\x41\u{1F600}] [\ud83d\ude0e] [\ud83d]
  [] [^] 😀+ (?:) \[[a]\] [\P{Ll}] [[^a]b]{2} (?<é>[\s\S]) [a&b] [\cJ] [a-z&&b] [a--b&&c] [ab--c] [(] [a-] [a!!] [^\q{ab}] [[a] [z-a] [\z] \p{Nope} (`.split(/\s+/);
for (const pattern of patterns) {
  for (const flags of ['gv', 'giv']) {
    try {
      console.log(pattern, flags, JSON.stringify(text.match(new RegExp(pattern, flags))));
    } catch (error) {
      console.log(pattern, flags, error.name);
    }
  }
}
const literal = /[\p{L}--[a-z]]/dgv;
console.log(literal, literal.flags, literal.unicode, literal.unicodeSets, new RegExp(literal).source);
console.log('😀a'.split(/(?:)/v), '😀a'.replace(/(?:)/gv, '-'), '😀a'.replace(/(?:)/gv, () => '-'), [...'😀a'.matchAll(/(?:)/gv)].length);
console.log(/^[[a-z][a-c]\P{Lu}]+$/v.test(`${'a'.repeat(60)}A`));

for (const pattern of String.raw`( ) [ * a** a{2,1} [b-a] \ (?<a (?<a>x)(?<a>y) \k<b>(?<a>x) (?i)a \p{Foo} \u{110000} \- { ] \1 [\d-x] (?P<a>x) %s(`.split(' ')) {
  try { new RegExp(pattern, 'u'); } catch (error) { console.log(error.name, error.message); }
}
try { new RegExp('a', 'gg'); } catch (error) { console.log(error.message); }

const emoji = /^\p{RGI_Emoji}$/v;
const counts = ['', '\ufe0f', '\ufe0f\u20e3', '\u{1f3fd}'].map((suffix) => {
  let sum = 0;
  for (const [first, last] of [[0x20, 0xb0], [0x2010, 0x2800], [0x1f200, 0x1fb00]]) {
    for (let code = first; code < last; code++) if (emoji.test(String.fromCodePoint(code) + suffix)) sum += code;
  }
  return sum;
});
console.log(counts, emoji.flags, 'a👍🏽❤️#️⃣©😀'.match(/\p{RGI_Emoji}/gv));
