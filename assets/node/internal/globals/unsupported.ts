import { defineGlobals } from '../define.ts';
import { unsupportedFunction } from '../unsupported.ts';

for (const name of ['WebSocket', 'CloseEvent', 'URLPattern']) {
  if (!(name in globalThis)) defineGlobals({ [name]: unsupportedFunction(name) });
}
