import { Agent, globalAgents } from './internal/http/agent.ts';
import { ClientRequest } from './internal/http/client-request.ts';
import { IncomingMessage } from './internal/http/incoming.ts';
import { METHODS, STATUS_CODES } from './internal/http/names.ts';
import { OutgoingMessage } from './internal/http/outgoing.ts';
import { validateHeaderName, validateHeaderValue } from './internal/http/syntax.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';
import { MessageEvent } from './internal/web/messaging.ts';

const request = (...args: unknown[]): ClientRequest => new ClientRequest(...args);
const get = (...args: unknown[]): ClientRequest => request(...args).end();

export default {
  ...unsupportedFunctions('http', ['_connectionListener', 'Server', 'ServerResponse', 'createServer']),
  ...unsupportedFunctions('http', ['setMaxIdleHTTPParsers', 'setGlobalProxyFromEnv', 'WebSocket', 'CloseEvent']),
  METHODS,
  STATUS_CODES,
  Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  MessageEvent,
  validateHeaderName,
  validateHeaderValue,
  get,
  request,
  maxHeaderSize: 16384,
  get globalAgent(): Agent {
    return globalAgents.http;
  },
  set globalAgent(agent: Agent) {
    globalAgents.http = agent;
  },
};
