// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupported, unsupportedFunctions } from './internal/unsupported.ts';

const errorCodes = [
  ...['NO_ERROR', 'PROTOCOL_ERROR', 'INTERNAL_ERROR', 'FLOW_CONTROL_ERROR', 'SETTINGS_TIMEOUT', 'STREAM_CLOSED'],
  ...['FRAME_SIZE_ERROR', 'REFUSED_STREAM', 'CANCEL', 'COMPRESSION_ERROR', 'CONNECT_ERROR', 'ENHANCE_YOUR_CALM'],
  ...['INADEQUATE_SECURITY', 'HTTP_1_1_REQUIRED'],
];

/** Packages read these when they load, long before they would connect. */
const constants = new Proxy(
  {
    HTTP2_HEADER_STATUS: ':status',
    HTTP2_HEADER_METHOD: ':method',
    HTTP2_HEADER_AUTHORITY: ':authority',
    HTTP2_HEADER_SCHEME: ':scheme',
    HTTP2_HEADER_PATH: ':path',
    HTTP2_HEADER_PROTOCOL: ':protocol',
    ...Object.fromEntries(errorCodes.map((name, code) => [`NGHTTP2_${name}`, code])),
  } as Record<PropertyKey, string | number>,
  {
    get(known, key) {
      if (typeof key === 'symbol' || key in known) return known[key];
      if (key.startsWith('HTTP2_HEADER_')) return key.slice('HTTP2_HEADER_'.length).toLowerCase().replaceAll('_', '-');
      if (key.startsWith('HTTP2_METHOD_')) return key.slice('HTTP2_METHOD_'.length).replaceAll('_', '-');
      return unsupported(`http2.constants.${key}`);
    },
  },
);

export default {
  ...unsupportedFunctions('http2', [
    'connect',
    'createServer',
    'createSecureServer',
    'getDefaultSettings',
    'getPackedSettings',
    'getUnpackedSettings',
    'performServerHandshake',
    'Http2ServerRequest',
    'Http2ServerResponse',
  ]),
  sensitiveHeaders: Symbol('sensitiveHeaders'),
  constants,
};
