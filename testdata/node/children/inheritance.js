const { execSync, execFileSync } = require('child_process');
const fs = require('fs');
const { Worker } = require('worker_threads');

const dir = fs.mkdtempSync(`${require('os').tmpdir()}/inheritance`);
process.chdir(dir);
process.umask(0o027);

// A replaced process.cwd, such as the cache of graceful-fs, moves neither files nor children.
const { cwd } = process;
fs.mkdirSync('sub/inner', { recursive: true });
process.chdir('sub');
process.cwd = () => dir;
process.chdir('inner');
fs.writeFileSync('here', '');
console.log(cwd().endsWith('/sub/inner'), execSync('ls', { encoding: 'utf8' }));
process.cwd = cwd;
process.chdir(dir);

execSync('touch a; mkdir b; umask 077; node -e \'fs.writeFileSync("c", "")\'');
execFileSync(process.execPath, ['-e', 'fs.writeFileSync("d", "")']);
new Worker('require("fs").writeFileSync("e", "")', { eval: true }).on('exit', () => {
  console.log([...'abcde'].map((name) => (fs.statSync(name).mode & 0o777).toString(8)));
  fs.rmSync(dir, { recursive: true });
});
