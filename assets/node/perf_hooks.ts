import { PerformanceEntry, PerformanceMark, PerformanceMeasure } from './internal/perf/entries.ts';
import { createHistogram, monitorEventLoopDelay } from './internal/perf/histogram.ts';
import { eventLoopUtilization } from './internal/perf/loop-timing.ts';
import { PerformanceObserver, PerformanceObserverEntryList } from './internal/perf/observer.ts';
import { Performance, performance, timerify } from './internal/perf/performance.ts';
import { PerformanceResourceTiming } from './internal/perf/resource-timing.ts';

export { performance };

/** The classes that are also globals. */
export const interfaces = {
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  PerformanceResourceTiming,
};

export default {
  ...interfaces,
  monitorEventLoopDelay,
  eventLoopUtilization,
  timerify,
  createHistogram,
  performance,
  constants: {
    NODE_PERFORMANCE_GC_MAJOR: 4,
    NODE_PERFORMANCE_GC_MINOR: 1,
    NODE_PERFORMANCE_GC_INCREMENTAL: 8,
    NODE_PERFORMANCE_GC_WEAKCB: 16,
    NODE_PERFORMANCE_GC_FLAGS_NO: 0,
    NODE_PERFORMANCE_GC_FLAGS_CONSTRUCT_RETAINED: 2,
    NODE_PERFORMANCE_GC_FLAGS_FORCED: 4,
    NODE_PERFORMANCE_GC_FLAGS_SYNCHRONOUS_PHANTOM_PROCESSING: 8,
    NODE_PERFORMANCE_GC_FLAGS_ALL_AVAILABLE_GARBAGE: 16,
    NODE_PERFORMANCE_GC_FLAGS_ALL_EXTERNAL_MEMORY: 32,
    NODE_PERFORMANCE_GC_FLAGS_SCHEDULE_IDLE: 64,
  },
};
