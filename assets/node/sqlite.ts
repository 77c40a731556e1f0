// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('sqlite', ['DatabaseSync', 'StatementSync', 'Session', 'backup']),
  constants: unsupportedObject('sqlite.constants'),
};
