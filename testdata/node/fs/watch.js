const fs = require('node:fs');
const { once } = require('node:events');

/** Prints the events that some changes cause. A last file marks their end. */
async function watched(dir, change) {
  const events = [];
  const watcher = fs.watch(dir, (type, name) => (name === 'end' ? watcher.close() : events.push(`${type} ${name}`)));
  change();
  fs.mkdirSync(`${dir}/end`);
  await once(watcher, 'close');
  await new Promise(setImmediate); // Node removes the system's watch after the callback.
  fs.rmdirSync(`${dir}/end`);
  console.log(events.join(', '));
}

async function main() {
  const dir = fs.mkdtempSync('watch-');
  const [a, b] = [`${dir}/a`, `${dir}/b`];
  await watched(dir, () => fs.writeFileSync(a, 'one'));
  await watched(dir, () => fs.writeFileSync(a, 'two'));
  await watched(dir, () => [fs.appendFileSync(a, '+'), fs.chmodSync(a, 0o600), fs.readFileSync(a)]);
  await watched(dir, () => [fs.renameSync(a, b), fs.symlinkSync('b', a), fs.unlinkSync(a)]);
  await watched(dir, () => [fs.mkdirSync(a), fs.writeFileSync(`${a}/deep`, 'x'), fs.rmSync(a, { recursive: true })]);

  const onFile = fs.watch(b, { encoding: 'buffer' });
  fs.truncateSync(b, 1);
  console.log(await once(onFile, 'change'));
  onFile.close();

  fs.mkdirSync(a);
  const deep = fs.watch(dir, { recursive: true });
  fs.writeFileSync(`${a}/deep`, '');
  console.log(await once(deep, 'change'));
  deep.close();

  try {
    fs.watch('watch-missing');
  } catch (error) {
    console.log(error.message, error.code, error.syscall, error.path, error.filename);
  }

  const controller = new AbortController();
  setImmediate(() => fs.writeFileSync(`${dir}/c`, ''));
  try {
    for await (const event of fs.promises.watch(dir, { signal: controller.signal })) {
      console.log(event);
      controller.abort();
    }
  } catch (error) {
    console.log(error.name, error.code);
  }

  const polled = `${dir}/polled`;
  const steps = [() => fs.renameSync(b, polled), () => fs.unlinkSync(polled), () => fs.unwatchFile(polled)];
  const poller = fs.watchFile(polled, { interval: 5 }, (now, before) => {
    console.log(now.size, before.size, now.isFile(), now.mtimeMs === 0);
    steps.shift()();
  });
  await once(poller, 'stop');

  fs.watch('.', { persistent: false }, () => {});
  fs.watch('.').unref();
  fs.watchFile('.', { persistent: false }, () => {});
  fs.rmSync(dir, { recursive: true });
}

main().then(() => console.log('done'));
