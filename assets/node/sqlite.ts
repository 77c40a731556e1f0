import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('sqlite', ['DatabaseSync', 'StatementSync', 'Session', 'backup']),
  constants: unsupportedObject('sqlite.constants'),
};
