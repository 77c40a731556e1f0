const { performance, eventLoopUtilization } = require('node:perf_hooks');
console.log(eventLoopUtilization(), performance.nodeTiming.loopStart, Object.keys(performance.toJSON()));
setImmediate(async () => {
  const start = performance.eventLoopUtilization();
  for (const until = performance.now() + 20; performance.now() < until; );
  const busy = performance.eventLoopUtilization();
  const { idle, active, utilization } = performance.eventLoopUtilization(busy, start);
  console.log(idle, active >= 20, utilization);
  while (performance.eventLoopUtilization(busy).idle === 0) await new Promise((resolve) => setTimeout(resolve, 20));
  const { idleTime, loopStart, loopExit } = performance.nodeTiming;
  console.log(performance.eventLoopUtilization(busy).utilization < 1, idleTime > 0, loopStart > 0, loopExit);
});

const timing = { startTime: 1, postRedirectStartTime: 2, endTime: 9, encodedBodySize: 5, finalConnectionTimingInfo: null };
performance.setResourceTimingBufferSize(1);
for (const cacheMode of ['', 'local']) {
  const entry = performance.markResourceTiming(timing, 'http://a/', 'fetch', globalThis, cacheMode, {}, 200);
  console.log(entry, entry.transferSize, performance.getEntriesByType('resource').length);
}
