import { env } from './internal/process/env.ts';
import { memoryUsage } from './internal/process/usage.ts';
import { unsupported, unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';
import * as serializers from './internal/v8/serializers.ts';
import os from './os.ts';

function getHeapStatistics(): Record<string, number> {
  const { heapTotal, heapUsed } = memoryUsage();
  return {
    total_heap_size: heapTotal,
    total_heap_size_executable: 0,
    total_physical_size: heapTotal,
    total_available_size: os.freemem(),
    used_heap_size: heapUsed,
    heap_size_limit: os.totalmem(),
    malloced_memory: 0,
    peak_malloced_memory: 0,
    does_zap_garbage: 0,
    number_of_native_contexts: 1,
    number_of_detached_contexts: 0,
    total_global_handles_size: 0,
    used_global_handles_size: 0,
    external_memory: 0,
  };
}

/** The engine's heap is all of one kind. */
function getHeapSpaceStatistics(): object[] {
  const { heapTotal, heapUsed } = memoryUsage();
  const sizes = { space_size: heapTotal, space_used_size: heapUsed, space_available_size: heapTotal - heapUsed };
  return [{ space_name: 'old_space', ...sizes, physical_space_size: heapTotal }];
}

/** Node too does nothing unless it was started to collect coverage. */
function writeCoverage(): void {
  if (env.NODE_V8_COVERAGE) unsupported('NODE_V8_COVERAGE');
}

export default {
  getHeapStatistics,
  getHeapSpaceStatistics,
  takeCoverage: writeCoverage,
  stopCoverage: writeCoverage,
  ...serializers,
  ...unsupportedFunctions('v8', [
    'cachedDataVersionTag',
    'getHeapSnapshot',
    'getHeapCodeStatistics',
    'getCppHeapStatistics',
    'setFlagsFromString',
    'writeHeapSnapshot',
    'queryObjects',
    'setHeapSnapshotNearHeapLimit',
    'GCProfiler',
    'isStringOneByteRepresentation',
    'startCpuProfile',
  ]),
  promiseHooks: unsupportedObject('v8.promiseHooks'),
  startupSnapshot: {
    isBuildingSnapshot: (): number => 0,
    ...unsupportedFunctions('v8.startupSnapshot', [
      'addDeserializeCallback',
      'addSerializeCallback',
      'setDeserializeMainFunction',
    ]),
  },
};
