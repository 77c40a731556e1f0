// Text files with a byte-order mark, CRLF or UTF-16.
import fs from 'node:fs';
import readline from 'node:readline';
import stream from 'node:stream';
import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);

{
  fs.writeFileSync('b.json', '\ufeff{"a":1}');
  try {
    JSON.parse(fs.readFileSync('b.json', 'utf8'));
  } catch (e) {
    console.log(e.name);
  }
  console.log(
    require('./b.json'),
    fs.readFileSync('b.json', 'utf8').length,
    new TextDecoder().decode(fs.readFileSync('b.json')).length,
  );
}
{
  fs.writeFileSync('u.csv', '\ufeffa,é\r\n1,2\r\n\r\nlast', 'utf16le');
  for await (const l of readline.createInterface({
    input: fs.createReadStream('u.csv', { encoding: 'utf16le', highWaterMark: 3 }),
    crlfDelay: Infinity,
  }))
    console.log(JSON.stringify(l), l.length);
  console.log(
    new TextDecoder('utf-16').decode(fs.readFileSync('u.csv')),
    new TextDecoder('utf-16be').decode(fs.readFileSync('u.csv').swap16()).length,
  );
}
{
  const rl = require('readline/promises').createInterface({
    input: stream.Readable.from([Buffer.from('a\r'), Buffer.from('\nb\rc\u2028d\n')]),
    terminal: false,
  });
  for await (const l of rl) console.log(JSON.stringify(l));
  rl.close();
  await rl.question('x').catch((e) => console.log(e.code, e.message));
}
