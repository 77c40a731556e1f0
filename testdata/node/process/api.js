const os = require('node:os');
const show = async (...probes) => {
  for (const probe of probes) {
    let result;
    try {
      result = await probe();
    } catch (error) {
      result = `throws ${error.name} ${error.code} ${error.code ? error.message.split("\n")[0].replaceAll(process.cwd(), "") : ""}`;
    }
    console.log(String(probe).slice(6, 70).replace(/\s+/g, " "), "=>", result);
  }
};
show(
  () => [String(process), process.constructor.name, process instanceof require('events'), require('process') === process, process.release.name, process.argv.length, process.exitCode, process.send, process.connected, process.browser],
  () => ['node', 'v8', 'uv', 'zlib', 'openssl', 'modules', 'icu', 'unicode'].map((name) => typeof process.versions[name]),
  () => { process.env.N = 1; process.env.U = undefined; process.env.O = {}; delete process.env.O; return [process.env.N, process.env.U, 'O' in process.env, { ...process.env }.N, process.env.missing, JSON.stringify(process.env).includes('"N":"1"')]; },
  () => [Object.keys(process.memoryUsage()), Object.keys(process.cpuUsage(process.cpuUsage())), process.hrtime(process.hrtime()).length, typeof process.hrtime.bigint(), process.uptime() > 0],
  () => process.hrtime(1), () => process.hrtime([1]), () => process.nextTick(1), () => setTimeout('code'), () => queueMicrotask(), () => setImmediate(),
  () => { process.exitCode = 'x'; }, () => process.exit(1.5),
  () => process.chdir('/missing'),
  () => [process.stdout.isTTY, process.stdout.columns, process.stdout.fd, process.stdout.writable, process.stdout.write(''), typeof process.stdout.clearLine, process.stdin.isTTY],
  () => process.stdout.write(5),
  () => new Promise((resolve) => process.stdout.write(Buffer.from('bytes\n'), resolve)),
  () => new Promise((resolve) => { process.once('warning', (w) => resolve([w.name, w.message, w.code, w.detail, Object.keys(w)])); process.emitWarning('careful', { code: 'C1', type: 'Custom', detail: 'more' }); }),
  () => new Promise((resolve) => { process.once('warning', (w) => resolve([w.name, w.message])); setTimeout(() => {}, -1); setTimeout(resolve, 20); }),
  () => new Promise((resolve) => { process.once('warning', (w) => resolve([w.name, w.message])); setTimeout(() => {}, NaN); setTimeout(resolve, 20); }),
  () => new Promise((resolve) => { const alive = setTimeout(resolve, 1e6); process.once('SIGTERM', (...args) => (clearTimeout(alive), resolve(args))); console.log(process.kill(process.pid)); }),
  () => [process.kill(process.pid, 0), process.emit('SIGINT')], () => process.kill(process.pid, 'SIGNOPE'),
  () => [process.getBuiltinModule('os') === os, process.getBuiltinModule('nope'), typeof process.umask(), process.title.length > 0, process.features.typescript],
  () => [String(globalThis), global === globalThis, typeof window, typeof self, typeof document, this === module.exports, typeof navigator.userAgent],
  () => Object.keys(globalThis).filter((name) => !name.startsWith('__') && name !== 'fetch').sort(),
  () => [setTimeout.name, setTimeout.length, setInterval.length, process.nextTick.name, require('timers').setTimeout === setTimeout],
  () => { const { setEnvironmentData, getEnvironmentData, isMainThread } = require('worker_threads'); setEnvironmentData('k', 1); return [getEnvironmentData('k'), isMainThread]; },
  () => [require('net').isIP('::1'), require('net').isIPv4('1.2.3.04'), require('dns').NOTFOUND, require('cluster').isPrimary],
);
