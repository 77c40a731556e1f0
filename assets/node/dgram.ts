import { unsupportedFunctions } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('dgram', ['createSocket', 'Socket']),
};
