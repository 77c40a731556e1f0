import { Agent, globalAgents } from './internal/http/agent.ts';
import { ClientRequest } from './internal/http/client-request.ts';
import { IncomingMessage } from './internal/http/incoming.ts';
import { METHODS, STATUS_CODES } from './internal/http/names.ts';
import { OutgoingMessage } from './internal/http/outgoing.ts';
import { maxHeaderSize } from './internal/http/parser.ts';
import { connectionListener, Server } from './internal/http/server.ts';
import { ServerResponse } from './internal/http/server-response.ts';
import { validateHeaderName, validateHeaderValue } from './internal/http/syntax.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';
import { validateInteger } from './internal/validators.ts';
import { MessageEvent } from './internal/web/messaging.ts';
import { CloseEvent } from './internal/websocket/events.ts';
import { WebSocket } from './internal/websocket/websocket.ts';

const request = (...args: unknown[]): ClientRequest => new ClientRequest(...args);
const get = (...args: unknown[]): ClientRequest => request(...args).end();

export default {
  ...unsupportedFunctions('http', ['setGlobalProxyFromEnv']),
  _connectionListener: connectionListener,
  METHODS,
  STATUS_CODES,
  Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  Server,
  ServerResponse,
  CloseEvent,
  MessageEvent,
  WebSocket,
  createServer: (options?: unknown, listener?: unknown) => new Server(options, listener),
  validateHeaderName: (name: unknown, label?: string): void => void validateHeaderName(name, label),
  validateHeaderValue: (name: string, value: unknown): void => validateHeaderValue(name, value),
  /** Parsers are not pooled here, so there is nothing to bound. */
  setMaxIdleHTTPParsers: (max: unknown): void => validateInteger(max, 'max', 1),
  get,
  request,
  maxHeaderSize,
  get globalAgent(): Agent {
    return globalAgents.http;
  },
  set globalAgent(agent: Agent) {
    globalAgents.http = agent;
  },
};
