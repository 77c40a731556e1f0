// WASI's system calls, made as a module would make them, and the class that offers them.
import fs from 'node:fs';
import { WASI } from 'node:wasi';

fs.mkdirSync('root/sub', { recursive: true });
fs.writeFileSync('root/a.txt', 'hello world');
fs.writeFileSync('secret.txt', 'outside');
fs.writeFileSync('input.txt', 'typed');
fs.symlinkSync('../secret.txt', 'root/escape');
fs.symlinkSync('a.txt', 'root/alias');
fs.symlinkSync('loop', 'root/loop');

const memory = new WebAssembly.Memory({ initial: 1 });
const view = new DataView(memory.buffer);
const bytes = Buffer.from(memory.buffer);
const wasi = new WASI({
  version: 'preview1', args: ['tool', 'é', 3], env: { A: '1', B: undefined }, preopens: { '/data': 'root' },
  stdin: fs.openSync('input.txt'), stderr: fs.openSync('errors.txt', 'w'),
});
const w = wasi.getImportObject().wasi_snapshot_preview1;
console.log(Object.keys(w).sort().join(' '));
try { w.sched_yield(); } catch (error) { console.log(error.code, error.message); }
wasi.initialize({ exports: { memory } });

const [out, list, data] = [0, 200, 1000];
let free = 4000;
const text = (value) => { const at = free; free += bytes.write(value, at); return [at, free - at]; };
const u32 = (at = out) => view.getUint32(at, true);
const u64 = (at = out) => view.getBigUint64(at, true);
const vectors = (...ranges) => {
  ranges.flat().forEach((value, i) => view.setUint32(list + 4 * i, value, true));
  return [list, ranges.length];
};
const read = (fd, size) => w.fd_read(fd, ...vectors([data, size]), out) || bytes.toString('utf8', data, data + u32());
const write = (fd, ...parts) => w.fd_write(fd, ...vectors(...parts.map(text)), out) || `wrote ${u32()}`;
const [create, folder, exclusive, truncate] = [1, 2, 4, 8];
const [reading, writing, listing] = [0x200026n, 0xe001ffn, 0x246000n];
const open = (path, how = 0, rights = reading, flags = 0, follow = 1, within = 3) =>
  -w.path_open(within, follow, ...text(path), how, rights, rights === listing ? reading : 0n, flags, out) || u32();
const stat = (path, follow = 1) => w.path_filestat_get(3, follow, ...text(path), out) || [bytes[16], u64(32)];

console.log(w.args_sizes_get(0, 4), u32(), u32(4), w.args_get(list, data), u32(list + 8));
console.log(JSON.stringify(bytes.toString('utf8', data, data + u32(4))));
console.log(w.environ_sizes_get(0, 4), u32(), u32(4), w.environ_get(list, data), bytes.toString('utf8', data, data + 3));
console.log(w.fd_prestat_get(3, out), u32(4), w.fd_prestat_dir_name(3, data, 5), bytes.toString('utf8', data, data + 5));
console.log(w.fd_prestat_get(4, out), w.fd_prestat_get(0, out), w.fd_fdstat_get(3, out), bytes[0], u64(8), u64(16));
console.log(read(0, 3), read(0, 9), write(2, 'to ', 'a file'), fs.readFileSync('errors.txt', 'utf8'));

const a = open('a.txt');
console.log(a, read(a, 5), w.fd_tell(a, out), u64(), w.fd_seek(a, -3n, 2, out), u64(), read(a, 9), read(a, 9));
console.log(w.fd_pread(a, ...vectors([data, 2], [data + 2, 2]), 1n, out), bytes.toString('utf8', data, data + u32()));
console.log(write(a, 'x'), w.fd_seek(a, -1n, 0, out), w.fd_fdstat_get(a, out), bytes[0], u64(8));
console.log(w.fd_read(a, ...vectors([65535, 2]), out), w.fd_close(a), w.fd_close(a), read(a, 1));

const b = open('sub/../b.txt', create | exclusive, writing);
console.log(b, write(b, 'one ', 'two'), w.fd_pwrite(b, ...vectors(text('O')), 0n, out), write(b, '!'), w.fd_sync(b));
console.log(w.fd_allocate(b, 0n, 12n), stat('b.txt'), w.fd_filestat_set_size(b, 8n), w.fd_filestat_get(b, out), u64(32));
console.log(w.fd_filestat_set_times(b, 0n, 5_000_000_000n, 4), fs.statSync('root/b.txt').mtimeMs);
const appending = open('b.txt', 0, writing, 1);
console.log(write(appending, ' more'), w.fd_renumber(appending, b), write(b, '.'), write(appending, '?'));
console.log(fs.readFileSync('root/b.txt', 'utf8'), w.fd_fdstat_set_rights(b, 2n, 0n), write(b, 'x'));
console.log(w.fd_fdstat_set_rights(b, writing, 0n), open('b.txt', truncate, writing) > 0, stat('b.txt'));

for (const path of ['absent', '../secret.txt', 'escape', 'loop', 'a.txt/x', 'sub/../../secret.txt']) {
  console.log(path, open(path));
}
console.log(open('a.txt', create | exclusive), open('a.txt', folder), open('sub', 0, writing), open('alias', 0, reading, 0, 0));
console.log(read(open('alias'), 5), stat('alias'), stat('alias', 0), stat('absent'));

console.log(w.path_create_directory(3, ...text('made')), w.path_create_directory(3, ...text('made')));
console.log(w.path_rename(3, ...text('b.txt'), 3, ...text('made/c.txt')), w.path_remove_directory(3, ...text('made')));
console.log(w.path_symlink(...text('c.txt'), 3, ...text('made/d')), w.path_readlink(3, ...text('made/d'), data, 99, out));
console.log(bytes.toString('utf8', data, data + 5), w.path_link(3, 0, ...text('a.txt'), 3, ...text('made/e')));
const made = open('made', folder, listing);
console.log(read(open('e', 0, reading, 0, 1, made), 5), open('../a.txt', 0, reading, 0, 1, made));
const found = [];
for (let cookie = 0n; w.fd_readdir(made, data, 40, cookie, out) === 0 && u32() > 0; cookie = u64(data)) {
  found.push(`${bytes.toString('utf8', data + 24, data + 24 + u32(data + 16))}:${bytes[data + 20]}`);
}
console.log(found.sort(), w.path_unlink_file(3, ...text('made/e')), w.path_unlink_file(3, ...text('made')));

console.log(w.clock_time_get(0, 0n, out), Math.abs(Number(u64()) / 1e6 - Date.now()) < 5000, w.clock_time_get(9, 0n, out));
bytes.fill(0, data, data + 200);
view.setBigUint64(data, 77n, true);
view.setUint32(data + 16, 1, true);
view.setBigUint64(data + 24, 20_000_000n, true);
const started = performance.now();
console.log(w.poll_oneoff(data, list, 1, out), u32(), u64(list), performance.now() - started > 15);
console.log(w.random_get(data + 100, 32), bytes.subarray(data + 100, data + 132).some(Boolean), w.random_get(65535, 2));

const command = () => new WASI({ version: 'preview1' });
const exiting = command();
console.log(exiting.start({ exports: { memory, _start: () => exiting.wasiImport.proc_exit(3) } }));
for (const step of [
  () => command().start({ exports: { memory, _start() {} } }), () => new WASI(), () => new WASI({ version: 'x' }),
  () => new WASI({ version: 'preview1', args: 'x' }), () => new WASI({ version: 'preview1', preopens: { a: 'absent' } }),
  () => Object.keys(new WASI({ version: 'unstable' }).getImportObject()), () => command().start(),
  () => command().start({ exports: {} }), () => command().start({ exports: { memory } }), () => exiting.start({}),
  () => command().initialize({ exports: { memory, _start: 1 } }),
]) {
  try { console.log(step()); } catch (error) { console.log(error.code, error.message); }
}
