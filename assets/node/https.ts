import { type Agent, globalAgents, SecureAgent } from './internal/http/agent.ts';
import { ClientRequest } from './internal/http/client-request.ts';
import { readArguments } from './internal/http/options.ts';
import { SecureServer } from './internal/http/server.ts';

function request(...args: unknown[]): ClientRequest {
  const [options, callback] = readArguments(args);
  return new ClientRequest({ ...options, _defaultAgent: globalAgents.https }, callback);
}

const get = (...args: unknown[]): ClientRequest => request(...args).end();

export default {
  Agent: SecureAgent,
  Server: SecureServer,
  createServer: (options?: unknown, listener?: unknown) => new SecureServer(options, listener),
  get,
  request,
  get globalAgent(): Agent {
    return globalAgents.https;
  },
  set globalAgent(agent: Agent) {
    globalAgents.https = agent;
  },
};
