// The socket on which Node processes put their questions to the agent. See preload/agent.ts.

import { createServer, type Socket } from 'node:net';
import type { Mirror } from './files/mirror.ts';
import { type Answer, paths, type Question } from './protocol.ts';
import { encodeMessage, readMessage } from './records.ts';
import type { Tunnels } from './tunnels.ts';

export function answerQuestions(mirror: Mirror, tunnels: Tunnels): void {
  const answer = async (question: Question, run: number): Promise<Answer> => {
    if (question.op === 'files') return mirror.provide(question.need);
    if (question.op === 'why closed') return { failure: tunnels.refusalOf(question.via) };
    return tunnels.answer(question, run);
  };
  const answerAll = async (socket: Socket): Promise<void> => {
    for (;;) {
      const question = await readMessage<Question & { id: number; run: number }>(socket);
      void answer(question, question.run)
        .catch((error: Error): Answer => {
          if (question.op === 'files') return { failure: { message: error.message, code: 'EIO' } };
          return { failure: { message: 'the sandbox host dropped the request', code: 'ECONNRESET' } };
        })
        .then((reply) => socket.write(encodeMessage({ id: question.id, ...reply })));
    }
  };
  const server = createServer((socket) => void answerAll(socket.on('error', () => {})).catch(() => socket.destroy()));
  server.on('error', () => {}).listen(paths.socket);
}
