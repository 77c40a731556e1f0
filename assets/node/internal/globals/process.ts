import process from '../../process.ts';
import timers from '../../timers.ts';
import { bindToContext, context } from '../context.ts';
import { defineGlobals } from '../define.ts';
import { validateFunction } from '../validators.ts';

const engineGlobals = globalThis as unknown as { queueMicrotask(task: () => void): void; InternalError?: unknown };
const queueInEngine = engineGlobals.queueMicrotask;
delete engineGlobals.InternalError;

function queueMicrotask(callback: () => void): void {
  validateFunction(callback, 'callback');
  queueInEngine(context === undefined ? callback : bindToContext(callback));
}

const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate } = timers;

defineGlobals({ process });
defineGlobals({ global: globalThis, clearImmediate, setImmediate, clearInterval, clearTimeout }, true);
defineGlobals({ setInterval, setTimeout, queueMicrotask }, true);
