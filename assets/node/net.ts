import { unsupportedFunctions } from './internal/unsupported.ts';
import { hostSync } from './internal/host.ts';

const addressFamily = hostSync<[text: string], 0 | 4 | 6>('process.addressFamily');

export const isIP = (text: unknown): 0 | 4 | 6 => addressFamily(`${text}`);

export default {
  ...unsupportedFunctions('net', [
    'BlockList',
    'SocketAddress',
    'connect',
    'createConnection',
    'createServer',
    'Server',
    'Socket',
    'Stream',
    'getDefaultAutoSelectFamily',
    'setDefaultAutoSelectFamily',
    'getDefaultAutoSelectFamilyAttemptTimeout',
    'setDefaultAutoSelectFamilyAttemptTimeout',
  ]),
  isIP,
  isIPv4: (text: unknown): boolean => isIP(text) === 4,
  isIPv6: (text: unknown): boolean => isIP(text) === 6,
};
