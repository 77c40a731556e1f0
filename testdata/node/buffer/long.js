// Text that is longer than the pieces in which the host converts it.
import { isAscii, isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';

const digest = (data) => `${data.length} ${hash('md5', typeof data === 'string' ? Buffer.from(data, 'utf16le') : data)}`;
const long = (unit) => unit.repeat(Math.ceil(600_000 / unit.length));

for (const unit of ['a', 'aé', 'x😀', 'a\ud83d€\ude00b']) {
  const text = long(unit);
  for (const encoding of ['utf8', 'utf16le', 'latin1']) {
    const bytes = Buffer.from(text, encoding);
    const room = Buffer.alloc(524_289);
    console.log(encoding, digest(bytes), Buffer.byteLength(text, encoding), room.write(text, encoding), digest(room));
    console.log(isUtf8(bytes), isAscii(bytes), bytes.compare(room), digest(Buffer.from(bytes).subarray(0, 500_000).swap32()));
    for (const as of ['utf8', 'utf16le', 'latin1', 'ascii', 'base64', 'base64url', 'hex']) {
      console.log(' ', as, digest(bytes.toString(as)));
    }
  }
}

for (const text of [long('YWJj'), `${long('YWJj')}YQ==`, long('YWJ-\r\n'), `${long('Y_J')}=${long('YWJj')}`, long('Y WJ')]) {
  const bytes = Buffer.from(text, 'base64');
  console.log('base64', digest(bytes));
}
for (const text of [long('0aF'), `${long('0a')}x${long('0a')}`]) console.log('hex', digest(Buffer.from(text, 'hex')));

const decoder = new TextDecoder();
const cut = Buffer.from(long('€')).subarray(0, -1);
console.log(digest(decoder.decode(cut, { stream: true })), decoder.decode(Uint8Array.of(0xac)));
