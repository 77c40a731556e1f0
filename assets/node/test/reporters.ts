import { Transform } from '../internal/stream/duplex.ts';
import type { TestEvent } from '../internal/test/events.ts';
import { junit } from '../internal/test/reporters/junit.ts';
import { dot, SpecReport } from '../internal/test/reporters/spec.ts';
import { tap } from '../internal/test/reporters/tap.ts';
import { unsupportedFunction } from '../internal/unsupported.ts';

/** Unlike the other reporters, this one is a stream. It may be called with or without `new`. */
function spec(): Transform {
  const report = new SpecReport();
  return new Transform({
    writableObjectMode: true,
    transform: (event, _, callback) => callback(null, report.format(event as TestEvent)),
    flush: (callback) => callback(null, report.end()),
  });
}

export default { dot, junit, spec, tap, lcov: unsupportedFunction('test/reporters.lcov') };
