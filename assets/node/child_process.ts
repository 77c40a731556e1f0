// A child is another embedded instance or a command of the embedded shell. No program of the host is ever started.

import { ChildProcess, spawn } from './internal/child/child-process.ts';
import { exec, execFile } from './internal/child/exec.ts';
import { fork } from './internal/child/fork.ts';
import { execFileSync, execSync, spawnSync } from './internal/child/sync.ts';
import { unsupportedFunction } from './internal/unsupported.ts';

Object.assign(ChildProcess.prototype, { spawn: unsupportedFunction('ChildProcess.prototype.spawn') });

export default { ChildProcess, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync };
