// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('child_process', [
    'ChildProcess',
    'exec',
    'execFile',
    'execFileSync',
    'execSync',
    'fork',
    'spawn',
    'spawnSync',
  ]),
};
