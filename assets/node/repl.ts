// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('repl', ['start', 'writer', 'REPLServer', 'Recoverable', 'isValidSyntax']),
  REPL_MODE_SLOPPY: Symbol('repl-sloppy'),
  REPL_MODE_STRICT: Symbol('repl-strict'),
};
