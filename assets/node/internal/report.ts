// Packages with a native addon read the report to learn which C library they need. That much is answered, so that such
// a package goes on to name its addon, or to load its WebAssembly build.

import { unsupported } from './unsupported.ts';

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

export const report = partial('process.report', {
  excludeNetwork: false,
  getReport: () =>
    partial('process.report.getReport()', {
      header: partial('process.report.getReport().header', { glibcVersionRuntime: '2.36' }),
      sharedObjects: [],
    }),
});
