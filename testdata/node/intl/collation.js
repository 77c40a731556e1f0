let seed = 3;
const random = () => {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
};
const pick = (items) => items[Math.floor(random() * items.length)];
const alphabets = {
  en: 'aAbBeéÉèoöÖsßzZæñ _-.,019',
  de: 'aäÄoöuüsßzZe',
  sv: 'aåäöÅÄzvwü',
  da: 'aAåæøÅzZbB',
  es: 'nñÑoOlc',
  pl: 'aącćlłŁzźżn',
  cs: 'cčhHirřsš',
  tr: 'cçgğıiIİoöş',
  ru: 'аАеёЁжийяуўіїazZ1',
  uk: 'гґеєиіїйz',
  el: 'αάΑβσςωz',
  ja: 'あアかがカーァ亜愛山川東京a',
  ko: '가각나한글a',
  zh: '张王李赵阿北京上海a',
};
const settings = [
  {},
  { numeric: true },
  { sensitivity: 'base' },
  { sensitivity: 'accent' },
  { sensitivity: 'case' },
  { caseFirst: 'upper' },
  { ignorePunctuation: true },
];
for (const [locale, letters] of Object.entries(alphabets)) {
  for (const options of locale === 'ja' ? settings.slice(0, 3) : settings) {
    const word = () => Array.from({ length: pick([1, 2, 2, 3]) }, () => pick([...letters])).join('');
    console.log(locale, JSON.stringify(options), Array.from({ length: 30 }, word).sort(new Intl.Collator(locale, options).compare).join('|'));
  }
}

// Letters, some of them several characters long, that each of the other languages ranks in its own way.
const ownLetters = {
  ar: 'ا أ إ آ ء ئ ؤ ب ة ت ى ي', as: 'ঔ কং কঃ কঁ ক হ ক্ষ ৰ', az: 'e ə f h x i k q l z w', be: 'е ё у ў ф і ї',
  blo: 'a ǝ b g gb h n ny ŋ ŋm o', bn: 'ঔ কং কঃ কঁ ক খ', br: "c ch c'h d", dsb: 'k ł l h ch i ś š', fa: 'ا آ ب پ ک گ و ه ی',
  'fr-CA': 'o ô e é t c', fy: 'i y j z', gu: 'કં કઃ કઁ અ ક', ha: 'b ɓ c d ɗ k ƙ y ƴ', haw: 'a b e h u w ʻ', hi: 'कं कः कँ अ क का',
  hy: 'ա ե զ ք Ա a', ig: 'i ị n ṅ o ọ g gb', ka: 'ა ბ ჰ a', kk: 'а ә г ғ у ұ ү ы і ь', kn: 'ಕಂ ಕಃ ಕ ಅ', ku: 'e ê é i î u û ù',
  ky: 'е ё н ң о ө', mk: 'г ѓ д к ќ л т у', mr: 'ह ळ क्ष ज्ञ क कं', or: 'ହ କ୍ଷ କ କଂ', pa: 'ਕ ਕ੍ ਕਾ ੜ', ps: 'ت ټ ث د ډ ذ ر ړ ز',
  se: 'a á č đ ŋ š ž æ å', si: 'ක කං කඃ ඤ ඥ', smn: 'a â à n ŋ ñ ž ä á', sr: 'д ђ и й ј ћ', ta: 'க க் ங் கா ஃ க்ஷ ஹ', te: 'క కం కః అ',
  th: 'ก เก ข ไก ก่ ก้ า -', ug: 'ا ە ك گ ڭ و ۇ ۆ', ur: 'ا آ ٹ ث ک ہ ھ ی ے', uz: "o o' oʻ g' sh ch z", yo: 'e ẹ o ọ s ṣ g gb',
  'zh-TW': '張 王 李 趙 台 北 一 a', 'zh-TW-u-co-pinyin': '王 李 台 北 一', 'zh-u-co-stroke': '王 李 台 北 一', 'es-u-co-trad': 'c ch d l ll z',
};
for (const [locale, letters] of Object.entries(ownLetters)) {
  for (const options of [{}, { sensitivity: 'base' }]) {
    const word = () => Array.from({ length: pick([1, 2, 2]) }, () => pick(letters.split(' '))).join('');
    console.log(locale, Array.from({ length: 30 }, word).sort(new Intl.Collator(locale, options).compare).join('|'));
  }
}
for (const locale of ['en', 'de', 'es', 'sv', 'cs']) {
  console.log(locale, ['ä', 'af', 'ad', 'ñ', 'nz', 'z', 'č', 'cz'].sort(new Intl.Collator(locale, { usage: 'search' }).compare).join());
}
for (const locale of ['zh-u-co-pinyin', 'zh-TW-u-co-pinyin', 'en-u-co-phonebk', 'de-AT-u-co-phonebk', 'de-u-co-nonsense', 'th']) {
  console.log(Object.values(new Intl.Collator(locale).resolvedOptions()).join());
}

const ascii = Array.from({ length: 95 }, (_, i) => String.fromCharCode(32 + i));
console.log(ascii.sort((a, b) => a.localeCompare(b)).join(''));
console.log(['v1.10', 'v1.9', 'v01.9', 'a0', 'a', 'a00b', 'a0a'].sort((a, b) => a.localeCompare(b, undefined, { numeric: true })));
console.log(['Müller', 'Mueller', 'Muller', 'Mull'].sort(new Intl.Collator('de-u-co-phonebk').compare));
console.log(['b 🍌', 'a 🦊', '🍎 c', '1', 'a 🦊 x', '😀', '🦊', '✅', '❤️', '🇩🇪', '🚀', '~', '$'].sort((a, b) => a.localeCompare(b)));
console.log('e\u0301'.localeCompare('é'), ''.localeCompare('a'), 'undefined'.localeCompare());
console.log(new Intl.Collator('da').resolvedOptions(), new Intl.Collator('de-DE-u-kn', { sensitivity: 'base' }).resolvedOptions());
