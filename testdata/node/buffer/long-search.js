// Needles longer, and matches further apart, than what the host searches in one go.
let seed = 7;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
for (let round = 0; round < 60; round++) {
  const large = round % 10 === 0;
  const haystack = Buffer.alloc(large ? (3 << 20) + below(3) : 2000, large ? 'x' : 'ab');
  const needle = Buffer.alloc([2, 6, 256, 258, 600][below(5)], 'ab');
  needle[below(needle.length)] = 99;
  const places = large ? [(1 << 20) - 1 + below(3), (2 << 20) - below(300)] : [below(2000), below(2000)];
  for (const at of places) needle.copy(haystack, at);
  const found = [];
  for (const from of [undefined, 0, places[0], places[0] + 1, places[1] - 1, -1, haystack.length + 5]) {
    found.push(haystack.indexOf(needle, from), haystack.lastIndexOf(needle, from));
  }
  console.log(found.join(' '));
}
