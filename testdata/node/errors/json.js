// Seeded damage to JSON texts.
let seed = 7;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
const texts = [
  '{"a":1,"b":[true,null],"c":"x"}',
  '[1.5e3,-0,"\\u00e9\\n",{}]',
  '{\r\n  "name": "Zoë ☃",\n  "tags": [false, {"k": -1.25}],\r  "n": 10\n}',
  '[[], "twenty-one", 1]',
  'true',
];
const pieces = [...'{}[],:"\\\'-+.e0159 \n\tutx☃', ''];
for (let i = 0; i < 500; i++) {
  let text = texts[below(texts.length)];
  const at = below(text.length);
  text = below(6) === 0 ? text.slice(0, at) : text.slice(0, at) + pieces[below(pieces.length)] + text.slice(at + below(2));
  try {
    JSON.parse(text);
  } catch (error) {
    console.log(JSON.stringify(error.message).slice(1, -1));
  }
}
