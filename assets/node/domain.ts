import { unsupportedFunctions } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('domain', ['Domain', 'createDomain', 'create']),
  active: null,
};
