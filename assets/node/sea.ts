import { unsupportedFunctions } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('sea', ['getAsset', 'getRawAsset', 'getAssetAsBlob', 'getAssetKeys']),
  isSea: (): boolean => false,
};
