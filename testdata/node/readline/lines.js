const readline = require('node:readline');
const { PassThrough, Readable } = require('node:stream');
const tty = require('node:tty');
const attempt = (f) => { try { console.log(f()); } catch (e) { console.log(e.name, e.code, e.message); } };

(async () => {
  const euro = Buffer.from('€\n');
  for (const chunks of [['a\nb', 'c\r', '\nd\re\n\nf'], [euro.subarray(0, 1), euro.subarray(1)], [], ['\n'], ['a\u2028b\r\n']]) {
    console.log(await Array.fromAsync(readline.createInterface({ input: Readable.from(chunks), crlfDelay: Infinity })));
  }
  let count = 0;
  for await (const line of readline.createInterface(Readable.from(['x\n'.repeat(3000), 'y\n'.repeat(3000)]))) count += line.length;
  console.log(count);

  const [input, output] = [new PassThrough(), new PassThrough({ encoding: 'utf8' })];
  const lines = readline.createInterface({ input, output, prompt: '$ ' });
  for (const event of ['line', 'pause', 'resume', 'close']) lines.on(event, (...args) => console.log(event, args));
  lines.prompt();
  lines.question('name? ', (answer) => console.log('answer', answer, lines.getPrompt()));
  lines.write('Ada\nnext\n');
  lines.pause();
  lines.prompt();
  lines.close();
  attempt(() => lines.question('again', () => {}));
  attempt(() => lines.prompt());
  attempt(() => lines.close());

  const asking = readline.promises.createInterface({ input, output });
  const controller = new AbortController();
  const unanswered = asking.question('wait? ', { signal: controller.signal });
  controller.abort();
  await unanswered.catch((e) => console.log(e.name, e.code));
  setImmediate(() => input.write('42\n'));
  console.log(await asking.question('age? '));
  asking.close();

  readline.cursorTo(output, 1, 2);
  readline.moveCursor(output, -1, 3);
  readline.clearLine(output, 0);
  readline.clearScreenDown(output);
  await new readline.promises.Readline(output).cursorTo(4).clearLine(1).commit();
  console.log(JSON.stringify(output.read()), tty.isatty(99), tty.WriteStream.prototype.hasColors(256, { FORCE_COLOR: '2' }));

  const failing = new Readable({ read() { this.destroy(new Error('broken')); } });
  await Array.fromAsync(readline.createInterface({ input: failing })).catch((e) => console.log(e.message));
})();
