import { BlockList, SocketAddress } from './internal/net/block-list.ts';
import { autoSelect, readPlace } from './internal/net/dial.ts';
import { isIP } from './internal/net/ip.ts';
import { Server } from './internal/net/server.ts';
import { connect, Socket } from './internal/net/socket.ts';
import { validateBoolean, validateInteger } from './internal/validators.ts';

export { isIP };

export default {
  _normalizeArgs: readPlace,
  BlockList,
  SocketAddress,
  connect,
  createConnection: connect,
  createServer: (options?: unknown, listener?: unknown): Server => new Server(options, listener),
  isIP,
  isIPv4: (text: unknown): boolean => isIP(text) === 4,
  isIPv6: (text: unknown): boolean => isIP(text) === 6,
  Server,
  Socket,
  Stream: Socket,
  getDefaultAutoSelectFamily: (): boolean => autoSelect.family,
  setDefaultAutoSelectFamily(value: unknown): void {
    validateBoolean(value, 'value');
    autoSelect.family = value;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: (): number => autoSelect.attemptTimeout,
  setDefaultAutoSelectFamilyAttemptTimeout(value: unknown): void {
    validateInteger(value, 'value', 1, 2 ** 31 - 1);
    autoSelect.attemptTimeout = Math.max(value, 10);
  },
};
