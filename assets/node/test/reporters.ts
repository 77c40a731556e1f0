import { unsupportedFunctions } from '../internal/unsupported.ts';

export default {
  ...unsupportedFunctions('test/reporters', ['dot', 'junit', 'spec', 'tap', 'lcov']),
};
