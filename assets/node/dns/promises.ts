import { moduleWith } from '../internal/dns/module.ts';

export default moduleWith((query) => (name: string, options?: unknown): Promise<unknown> => {
  const { promise, resolve, reject } = Promise.withResolvers();
  query(name, options, (error, value) => (error ? reject(error) : resolve(value)));
  return promise;
});
