// The engine orders ASCII by itself, and must agree with the collator.
let state = 3;
const random = (n) => (state = (state * 48271) % 2147483647) % n;
const all = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
console.log(JSON.stringify(all.toSorted((a, b) => a.localeCompare(b)).join('')));
for (const letters of [all, [...'aAbB 1-'], [...'aAlL<\0é\u0301\u0338·']]) {
  const text = () => Array.from({ length: random(5) }, () => letters[random(letters.length)]).join('');
  console.log(Array.from({ length: 400 }, () => '<=>'[text().localeCompare(text()) + 1]).join(''));
}
