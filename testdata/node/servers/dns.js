import dns from 'node:dns';
import { promisify } from 'node:util';

// No question here leaves the machine.
for (const ask of [
  () => dns.promises.lookup('localhost', 4), () => dns.promises.lookup('127.0.0.2'), () => dns.promises.lookup('::1', { all: true }),
  () => promisify(dns.lookup)('localhost', { family: 'IPv4', all: true }), () => new Promise((done) => dns.lookup('10.0.0.1', (...answer) => done(answer))),
  () => dns.lookup('localhost'), () => dns.lookup(5, () => {}), () => dns.lookup('localhost', 5, () => {}), () => dns.lookup('localhost', 'x', () => {}),
  () => dns.resolve('a', 'X', () => {}), () => dns.resolveMx(5, () => {}), () => dns.setDefaultResultOrder('x'),
  () => [dns.getDefaultResultOrder(), dns.NODATA, dns.promises.TIMEOUT, dns.ADDRCONFIG, typeof new dns.promises.Resolver().resolveTxt],
]) {
  try {
    console.log(await ask());
  } catch (error) {
    console.log(error.name, error.code, error.message);
  }
}
