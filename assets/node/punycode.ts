// Punycode, as RFC 3492 defines it. Unlike a URL's host, nothing here is mapped or validated.

const digits = 'abcdefghijklmnopqrstuvwxyz0123456789';
const base = digits.length;
const firstNonBasic = 0x80;
const firstBias = 72;
const largest = 2 ** 31 - 1;
const prefix = 'xn--';

const codePoints = (text: string): number[] => Array.from(text, (character) => character.codePointAt(0) as number);
const fromCodePoints = (points: number[]): string => points.map((point) => String.fromCodePoint(point)).join('');

/** The digit below which a variable-length number ends, at that position. */
const threshold = (position: number, bias: number): number => Math.min(Math.max(base * (position + 1) - bias, 1), 26);

function nextBias(delta: number, length: number, isFirst: boolean): number {
  let scaled = Math.floor(delta / (isFirst ? 700 : 2));
  scaled += Math.floor(scaled / length);
  let divisions = 0;
  for (; scaled > 455; divisions++) scaled = Math.floor(scaled / (base - 1));
  return base * divisions + Math.floor((base * scaled) / (scaled + 38));
}

function writeNumber(value: number, bias: number): string {
  let text = '';
  let rest = value;
  for (let limit = threshold(0, bias); rest >= limit; limit = threshold(text.length, bias)) {
    text += digits[limit + ((rest - limit) % (base - limit))];
    rest = Math.floor((rest - limit) / (base - limit));
  }
  return text + digits[rest];
}

function readNumber(text: string, start: number, bias: number): [value: number, end: number] {
  for (let at = start, value = 0, weight = 1; ; at++) {
    const digit = at < text.length ? digits.indexOf(text[at].toLowerCase()) : -1;
    if (digit === -1) throw new RangeError('Invalid input');
    value += digit * weight;
    if (value > largest) throw new RangeError('Overflow: input needs wider integers to process');
    const limit = threshold(at - start, bias);
    if (digit < limit) return [value, at + 1];
    weight *= base - limit;
  }
}

function encode(input: string): string {
  const points = codePoints(input);
  const basic = points.filter((point) => point < firstNonBasic);
  let text = basic.length > 0 ? `${fromCodePoints(basic)}-` : '';
  let [done, previous, delta, bias] = [basic.length, firstNonBasic, 0, firstBias];
  for (const current of [...new Set(points)].filter((point) => point >= firstNonBasic).sort((a, b) => a - b)) {
    delta += (current - previous) * (done + 1);
    for (const point of points) {
      if (point < current) delta++;
      if (point !== current) continue;
      text += writeNumber(delta, bias);
      bias = nextBias(delta, done + 1, done === basic.length);
      delta = 0;
      done++;
    }
    delta++;
    previous = current + 1;
  }
  return text;
}

function decode(input: string): string {
  const split = Math.max(input.lastIndexOf('-'), 0);
  const points = codePoints(input.slice(0, split));
  if (points.some((point) => point >= firstNonBasic))
    throw new RangeError('Illegal input >= 0x80 (not a basic code point)');
  let [current, index, bias] = [firstNonBasic, 0, firstBias];
  for (let at = split > 0 ? split + 1 : 0; at < input.length; index++) {
    const [delta, end] = readNumber(input, at, bias);
    const length = points.length + 1;
    bias = nextBias(delta, length, index === 0);
    current += Math.floor((index + delta) / length);
    index = (index + delta) % length;
    points.splice(index, 0, current);
    at = end;
  }
  return fromCodePoints(points);
}

/** Converts each label of a domain, or of the domain of an email address. */
function mapLabels(name: string, convert: (label: string) => string): string {
  const domainAt = name.indexOf('@') + 1;
  return (
    name.slice(0, domainAt) +
    name
      .slice(domainAt)
      .split(/[.\u3002\uff0e\uff61]/)
      .map(convert)
      .join('.')
  );
}

export default {
  version: '2.1.0',
  ucs2: { decode: codePoints, encode: fromCodePoints },
  decode,
  encode,
  toASCII: (name: string): string =>
    mapLabels(name, (label) => (/[^\0-\x7f]/.test(label) ? prefix + encode(label) : label)),
  toUnicode: (name: string): string =>
    mapLabels(name, (label) => (label.startsWith(prefix) ? decode(label.slice(prefix.length).toLowerCase()) : label)),
};
