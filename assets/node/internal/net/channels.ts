// The diagnostics channels on which Node reports its sockets and requests.

import diagnostics from '../../diagnostics_channel.ts';

/** Returns a function that publishes a message, which is made only if somebody listens. */
function reporter<Args extends unknown[]>(name: string, make: (...args: Args) => object): (...args: Args) => void {
  const channel = diagnostics.channel(name);
  return (...args) => channel.hasSubscribers && channel.publish(make(...args));
}

type Served = [request: object, response: object, socket: object, server: object];

const ofSocket = (socket: object) => ({ socket });
const ofRequest = (request: object) => ({ request });
const ofExchange = (request: object, response: object) => ({ request, response });
const ofServing = (...[request, response, socket, server]: Served) => ({ request, response, socket, server });

export const report = {
  dialled: reporter('net.client.socket', ofSocket),
  accepted: reporter('net.server.socket', ofSocket),
  requestCreated: reporter('http.client.request.created', ofRequest),
  requestSent: reporter('http.client.request.start', ofRequest),
  requestFailed: reporter('http.client.request.error', (request: object, error: unknown) => ({ request, error })),
  responseReceived: reporter('http.client.response.finish', ofExchange),
  requestReceived: reporter('http.server.request.start', ofServing),
  responseCreated: reporter('http.server.response.created', ofExchange),
  responseSent: reporter('http.server.response.finish', ofServing),
};
