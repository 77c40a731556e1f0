// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { EventEmitter } from './events.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';

// This is a primary process that cannot fork workers. Loggers listen to it whether or not there are any.
export default Object.assign(new EventEmitter(), {
  ...unsupportedFunctions('cluster', ['Worker', 'setupPrimary', 'setupMaster', 'fork', 'disconnect']),
  isPrimary: true,
  isMaster: true,
  isWorker: false,
  SCHED_NONE: 1,
  SCHED_RR: 2,
  schedulingPolicy: 2,
  workers: {},
  settings: {},
});
