// Tries every way of joining the parts of emoji that comes near a real one. Unicode 17.0 has 3,953 of them.
const whole = /^\p{RGI_Emoji}$/v;
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => String.fromCodePoint(first + i));
const all = [...range(0x23, 0x3299), ...range(0x1f000, 0x1faff)].filter((each) => /\p{Emoji}/u.test(each));
const tones = ['', ...range(0x1f3fb, 0x1f3ff)];
const people = ['👨', '👩', '🧑'];
const found = new Set();
const attempt = (...parts) => whole.test(parts.join('\u200d')) && found.add(parts.join('\u200d'));

for (const first of range(0x1f1e6, 0x1f1ff)) for (const second of range(0x1f1e6, 0x1f1ff)) attempt(first + second);
const tags = (text) => [...text].map((each) => String.fromCodePoint(0xe0000 + each.charCodeAt(0))).join('');
for (const name of ['gbeng', 'gbsct', 'gbwls', 'ustx']) attempt(`🏴${tags(`${name}\x7f`)}`);
for (const each of all) {
  const shown = /\p{Emoji_Presentation}/u.test(each) ? each : `${each}\ufe0f`;
  attempt(`${each}\ufe0f\u20e3`);
  for (const form of [each, `${each}\ufe0f`, ...tones.slice(1).map((tone) => each + tone)]) {
    if (!attempt(form)) continue;
    for (const rest of [['♀️'], ['♂️'], ['➡️'], ['♀️', '➡️'], ['♂️', '➡️']]) attempt(form, ...rest);
  }
  for (const first of '⛓️ ❤️ 🍄 🍋 🏳️ 🏴 🐈 🐕 🐦 🐻 👁️ 😮 😵 😶 🙂'.split(' ')) attempt(first, shown);
  for (const person of people.filter((person) => attempt(person, shown))) {
    for (const tone of tones) attempt(person + tone, shown) && attempt(person + tone, shown, '➡️');
  }
}
const toned = [...people, '🫱', '🫲'].flatMap((person) => tones.map((tone) => person + tone));
for (const between of [[], ['❤️'], ['❤️', '💋'], ['🤝'], ['🐰'], ['\u{1faef}']]) {
  for (const first of toned) for (const second of toned) attempt(first, ...between, second);
}
const members = ['', ...people, '👦', '👧', '🧒'];
for (const a of people) for (const b of members) for (const c of members) for (const d of members) {
  attempt(...[a, b, c, d].filter(Boolean));
}

const list = [...found].sort();
console.log(list.length, require('crypto').hash('sha1', list.join()));
console.log(list.join(' ').match(/\p{RGI_Emoji}/gv).join() === list.join());
console.log('a👨‍👩‍👧‍🦄🇩🇪🇿🇿1👍🏽'.match(/\p{RGI_Emoji}/gv), /(?<=\p{RGI_Emoji})x/v.test('👩‍💻x'));
