// Performs the file operations that fileops_property_test.go makes up, and describes how each went.
// The same text runs under Node and in both backends.
const fs = require('node:fs');

const descriptors = [];
const describe = (stats) => {
  if (stats.isSymbolicLink()) return 'link';
  return `${stats.isDirectory() ? 'folder' : stats.size} ${(stats.mode & 0o777).toString(8)}`;
};
const withDescriptor = (number, use) =>
  descriptors.length === 0 ? 'none open' : void use(descriptors[number % descriptors.length]);

const operations = {
  write: ({ path, text }) => fs.writeFileSync(path, text),
  writeWithMode: ({ path, text, mode }) => fs.writeFileSync(path, text, { mode }),
  writeLater: ({ path, text }) => fs.promises.writeFile(path, text),
  create: ({ path, text }) => fs.writeFileSync(path, text, { flag: 'wx' }),
  append: ({ path, text }) => fs.appendFileSync(path, text),
  truncate: ({ path, number }) => fs.truncateSync(path, number),
  open: ({ path, number }) => void descriptors.push(fs.openSync(path, ['w', 'a', 'r+', 'a+'][number % 4])),
  writeOpen: ({ number, text }) => withDescriptor(number, (fd) => fs.writeSync(fd, text)),
  truncateOpen: ({ number }) => withDescriptor(number, (fd) => fs.ftruncateSync(fd, number)),
  chmodOpen: ({ number, mode }) => withDescriptor(number, (fd) => fs.fchmodSync(fd, mode)),
  mkdir: ({ path, mode }) => fs.mkdirSync(path, { mode: mode | 0o100 }),
  mkdirAll: ({ path }) => void fs.mkdirSync(path, { recursive: true }),
  rename: ({ path, other }) => fs.renameSync(path, other),
  renameLater: ({ path, other }) => fs.promises.rename(path, other),
  copy: ({ path, other }) => (fs.statSync(path).isFile() ? fs.copyFileSync(path, other) : 'not a file'),
  link: ({ path, other }) => fs.linkSync(path, other),
  symlink: ({ path, other }) => fs.symlinkSync(other.replace('files/', ''), path),
  chmod: ({ path, mode }) => fs.chmodSync(path, fs.statSync(path).isDirectory() ? mode | 0o100 : mode),
  unlink: ({ path }) => fs.unlinkSync(path),
  rmdir: ({ path }) => fs.rmdirSync(path),
  // A removal that fails halfway leaves what the order of a listing decides, so that is ruled out first.
  removeAll: ({ path }) => (isRemovable(path) ? fs.rmSync(path, { recursive: true }) : 'not removable'),
  read: ({ path }) => fs.readFileSync(path, 'utf8'),
  readLater: ({ path }) => fs.promises.readFile(path, 'utf8'),
  list: ({ path }) => fs.readdirSync(path).sort().join(),
  stat: ({ path }) => describe(fs.statSync(path)),
  lstat: async ({ path }) => describe(await fs.promises.lstat(path)),
  readlink: ({ path }) => fs.readlinkSync(path),
  mayWrite: ({ path }) => fs.accessSync(path, fs.constants.R_OK | fs.constants.W_OK),
};

function isRemovable(path) {
  if (!(fs.statSync(path.slice(0, path.lastIndexOf('/'))).mode & 0o200)) return false;
  const isOpen = (folder) => {
    const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return true;
    return (stats.mode & 0o200) !== 0 && ['a', 'b', 'c'].every((name) => isOpen(`${folder}/${name}`));
  };
  return isOpen(path);
}

async function perform(operation) {
  try {
    return JSON.stringify((await operations[operation.name](operation)) ?? 'done');
  } catch (error) {
    return JSON.stringify(error.code ?? error.message);
  }
}

function closeAll() {
  for (const fd of descriptors.splice(0)) fs.closeSync(fd);
}
