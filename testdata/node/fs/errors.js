const fs = require('node:fs');

fs.mkdirSync('d/e', { recursive: true });
fs.writeFileSync('f', 'text');
fs.symlinkSync('loop', 'loop');
fs.symlinkSync('gone', 'dangling');
const calls = [
  ...['readFile', 'readdir', 'stat', 'readlink', 'rmdir', 'opendir', 'access', 'mkdir', 'mkdtemp'].flatMap((name) =>
    ['no/x', 'f/x', 'loop/x'].map((path) => [name, path]),
  ),
  ['readFile', 'd'], ['readFile', ''], ['readFile', 'f/'], ['readFile', 'a\0'], ['readFile'], ['readFile', 'f', 'nope'],
  ['readFile', 'x'.repeat(256)], ['readdir', 'f'], ['readlink', 'f'], ['stat', 'dangling'], ['lstat', 'no'],
  ['writeFile', 'd', ''], ['writeFile', 'f', '', { flag: 'wx' }], ['writeFile', 'f', 5], ['writeFile', 'new/', ''],
  ['appendFile', 'no/x', ''], ['open', 'f', 'z'], ['mkdir', 'd'], ['mkdir', 'f', { recursive: true }],
  ['mkdir', 'f/x/y', { recursive: true }], ['rmdir', 'd'], ['rmdir', 'f'], ['unlink', 'd'], ['unlink', 'no'], ['rm', 'no'],
  ['rm', 'd'], ['rename', 'no', 'x'], ['rename', 'f', 'd'], ['rename', 'd', 'f'], ['rename', 'd', 'd/e/x'],
  ['copyFile', 'no', 'x'], ['copyFile', 'f', 'd'], ['copyFile', 'index.js', 'f', 1], ['link', 'd', 'x'], ['link', 'f', 'd'],
  ['symlink', 'x', 'f'], ['truncate', 'no'], ['chmod', 'no', 0o600], ['chmod', 'f', 'rw'], ['utimes', 'no', 1, 1],
  ['utimes', 'f', {}, 1], ['realpath', 'no/x'], ['cp', 'no', 'x'], ['cp', 'd', 'x'], ['cp', 'f', 'd'], ['cp', 'f', 'f'],
  ['cp', 'd', 'f', { recursive: true }], ['cp', 'd', 'd/e/x', { recursive: true }],
];
const describe = (error) =>
  `${error.name}: ${error.message} ${JSON.stringify(error, ['code', 'errno', 'syscall', 'path', 'dest'])}`.replaceAll(process.cwd(), '').replace(/x\w{6}\b/g, 'x*');

(async () => {
  for (const [name, ...args] of calls) {
    const sync = await (async () => fs[`${name}Sync`](...args))().then(() => 'fine', describe);
    const promised = await fs.promises[name](...args).then(() => 'fine', describe);
    console.log(name, sync, promised === sync ? '' : `\n  ${promised}`);
  }
  const readOnly = fs.openSync('f');
  for (const fail of [() => fs.writeSync(readOnly, 'x'), () => fs.closeSync(999), () => fs.fstatSync('1'), () => fs.readSync(readOnly, Buffer.alloc(2), 1, 5)]) {
    await (async () => fail())().catch((error) => console.log(describe(error)));
  }
  fs.readFile('no', (error) => console.log(error));
})();
