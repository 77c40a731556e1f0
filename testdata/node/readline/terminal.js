// Types seeded keys at an interface with `terminal: true`, and records all that it writes and emits.
const readline = require('readline');
const { PassThrough } = require('stream');

let seed = 3;
const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
const keys = ['a', 'b', 'cd e', ' ', '-', '古', '😀', '\t', '\r', '\r', '\n', 'x\ny\r\nz', '\x7f', '\b', '\x1b[A', '\x1b[A',
  '\x1b[B', '\x1b[C', '\x1b[D', '\x1bOH', '\x1b[F', '\x1b[3~', '\x01', '\x05', '\x02', '\x0b', '\x15', '\x17', '\x10',
  '\x0c', '\x03', '\x1b[5~'];

for (let round = 0; round < 40; round++) {
  const [input, output, log] = [new PassThrough(), new PassThrough(), []];
  Object.assign(output, { columns: pick([8, 80, undefined]), write: (text) => log.push(text) });
  const options = { historySize: pick([2, 30]), removeHistoryDuplicates: pick([true, false]), crlfDelay: Infinity };
  const lines = readline.createInterface({ input, output, terminal: true, ...options });
  for (const name of ['line', 'history', 'SIGINT']) lines.on(name, (value) => log.push(`<${name} ${value}>`));
  lines.question('? ', (answer) => log.push(`<answer ${answer}>`));
  for (let i = 0; i < 20; i++) input.emit('data', pick(keys));
  lines.write('typed');
  lines.write(null, { ctrl: true, name: 'b' });
  log.push(JSON.stringify([lines.line, lines.cursor, lines.getCursorPos()]));
  input.emit('end');
  console.log(JSON.stringify(log.join('').replaceAll('\x1b[', '^')));
}

const input = new PassThrough();
readline.emitKeypressEvents(input, { escapeCodeTimeout: 1 });
input.on('keypress', (text, key) => console.log(JSON.stringify([text, key])));
input.write('aA1 !é😀\r\n\t\b\x7f\x01\x00\x1c\x1bb\x1bB\x1b\r\x1b!\x1b[A\x1bOB\x1b[1;5C\x1b[3;2~\x1b[Z\x1b[15~\x1b[');
input.write('200~\x1b\x1b[A\x1b');
