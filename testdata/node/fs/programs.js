// Packages search PATH for a program before they start it.
const fs = require('fs');

for (const file of ['/bin/sh', '/usr/bin/env', process.execPath]) {
  const { mode } = fs.statSync(file);
  console.log(fs.existsSync(file), fs.statSync(file).isFile(), mode & 0o111, fs.accessSync(file, fs.constants.X_OK));
}
console.log(fs.existsSync('/usr/bin/no-such-program'));
