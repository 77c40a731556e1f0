// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('inspector', ['open', 'close', 'waitForDebugger', 'Session']),
  console: unsupportedObject('inspector.console'),
  Network: unsupportedObject('inspector.Network'),
  NetworkResources: unsupportedObject('inspector.NetworkResources'),
  DOMStorage: unsupportedObject('inspector.DOMStorage'),
  url: (): undefined => undefined,
};
