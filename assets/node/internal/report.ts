// Packages with a native addon read the report to learn which C library they need. That much is answered, so that such
// a package goes on to name its addon, or to load its WebAssembly build.

import { unsupported, unsupportedFunction } from './unsupported.ts';

/** Reading any property that is not known is a signal. */
function partial<Known extends object>(name: string, known: Known): Known {
  return new Proxy(known, {
    get: (target, key) =>
      typeof key === 'symbol' || key === 'then' || key in target
        ? Reflect.get(target, key)
        : unsupported(`${name}.${key}`),
    ownKeys: () => unsupported(`all of ${name}`),
  });
}

/** It is no proxy, since test runners copy all of `process`. */
export const report = {
  directory: '',
  filename: '',
  compact: false,
  excludeNetwork: false,
  excludeEnv: false,
  signal: 'SIGUSR2',
  reportOnFatalError: false,
  reportOnSignal: false,
  reportOnUncaughtException: false,
  writeReport: unsupportedFunction('process.report.writeReport'),
  getReport: () =>
    partial('process.report.getReport()', {
      header: partial('process.report.getReport().header', { glibcVersionRuntime: '2.36' }),
      sharedObjects: [],
    }),
};
