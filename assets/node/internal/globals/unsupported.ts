import { defineGlobals } from '../define.ts';
import { unsupportedFunction, unsupportedFunctions } from '../unsupported.ts';

// Packages test for WebAssembly and its functions before they choose a way, so only a call signals.
const WebAssembly = {
  ...unsupportedFunctions('WebAssembly', ['compile', 'compileStreaming', 'instantiate', 'instantiateStreaming']),
  ...unsupportedFunctions('WebAssembly', ['validate', 'Module', 'Instance', 'Memory', 'Table', 'Global', 'Tag']),
  ...unsupportedFunctions('WebAssembly', ['Exception', 'CompileError', 'LinkError', 'RuntimeError']),
};

defineGlobals({ WebAssembly });
for (const name of ['WebSocket', 'CloseEvent', 'URLPattern']) {
  if (!(name in globalThis)) defineGlobals({ [name]: unsupportedFunction(name) });
}
