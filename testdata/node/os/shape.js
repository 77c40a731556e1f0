for (const name of ['os', 'fs', 'fs/promises', 'path', 'url', 'querystring']) {
  const exported = require(name);
  console.log(name, Object.keys(exported).sort().map((key) => `${key}:${(typeof exported[key])[0]}`).join(' '));
}
const os = require('node:os');
console.log(os.type(), `${os.platform}`, os.endianness(), os.freemem() <= os.totalmem(), os.uptime() > 0, os.loadavg().length);
console.log(Object.keys(os.cpus()[0]), Object.keys(os.userInfo()), os.constants.signals.SIGTERM, require('constants').O_CREAT);
