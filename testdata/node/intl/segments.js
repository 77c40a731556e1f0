const texts = [
  "Don't stop—it's 3.14 o'clock, e.g. at www.example.com! Mr. Smith paid \$1,000.50. Really?\nYes: a_b c:d x@y.org 12:30",
  '👨‍👩‍👧‍👦 🇩🇪🇫🇷 e\u0301 👍🏽 नमस्ते 한국어 말\r\n\ud800x',
  'Привет, мир. Ça va? «Très» bien… _ __ ½ ² #1',
  '',
];
for (const granularity of ['grapheme', 'word', 'sentence']) {
  const segmenter = new Intl.Segmenter('en', { granularity });
  for (const text of texts) {
    console.log(JSON.stringify([...segmenter.segment(text)].map(({ segment, isWordLike }) => (isWordLike ? [segment] : segment))));
  }
}
const segments = new Intl.Segmenter('en', { granularity: 'word' }).segment('one two');
console.log(segments.containing(5), segments.containing(), segments.containing(7), segments[Symbol.iterator]().next());
console.log([...new Intl.Segmenter('ja', { granularity: 'sentence' }).segment('今日は晴れ。明日は雨。')].map((part) => part.index));
