import promises from './dns/promises.ts';
import { moduleWith } from './internal/dns/module.ts';
import { validateFunction } from './internal/validators.ts';

const dns = moduleWith((query) => (name: string, second?: unknown, third?: unknown): object => {
  const [options, callback] = typeof second === 'function' ? [undefined, second] : [second, third];
  validateFunction(callback, 'callback');
  query(name, options, (error, value: unknown[] | { address: string; family: number }) => {
    if (error) callback(error);
    else if (Array.isArray(value)) callback(null, value);
    else callback(null, value.address, value.family);
  });
  return {};
});

Object.defineProperty(dns.lookup, Symbol.for('nodejs.util.promisify.custom'), { value: promises.lookup });

export default { ...dns, ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8, promises };
