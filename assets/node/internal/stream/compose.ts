// stream.compose, which joins several streams into one duplex.

import { AbortError, invalidArgValue } from '../errors.ts';
import { missingArguments } from '../web/interface.ts';
import { Duplex } from './duplex.ts';
import { destroyAny } from './lifecycle.ts';
import { runPipeline } from './pipeline.ts';
import { isNodeStream, isReadable, isWritable } from './status.ts';
import type { AnyStream, Callback } from './types.ts';
import { forwardReads, forwardWrites, toDuplex } from './to-duplex.ts';

export function compose(...given: unknown[]): Duplex {
  if (given.length === 0) throw missingArguments('streams');
  if (given.length === 1) return toDuplex(given[0]);
  const last = given.length - 1;
  const stages = given.map((stage, i) => ((i > 0 && i < last) || isNodeStream(stage) ? stage : toDuplex(stage)));
  stages.forEach((stage, i) => {
    if (!isNodeStream(stage)) return;
    if (i < last && !isReadable(stage)) throw invalidArgValue(`streams[${i}]`, given[i], 'must be readable');
    if (i > 0 && !isWritable(stage)) throw invalidArgValue(`streams[${i}]`, given[i], 'must be writable');
  });

  const [head, tail] = [stages[0], stages[last]] as AnyStream[];
  let running = true;
  let afterClose: Callback | undefined;
  runPipeline(stages, (error) => {
    if (!running) return;
    running = false;
    if (afterClose) afterClose(error);
    else if (error || (!readable && !writable)) duplex.destroy(error);
  });
  const writable = Boolean(isWritable(head));
  const readable = Boolean(isReadable(tail));
  const duplex = new Duplex({
    writableObjectMode: Boolean(head.writableObjectMode),
    readableObjectMode: Boolean(tail.readableObjectMode),
    writable,
    readable,
    destroy(error, callback) {
      if (!running) return callback(error);
      afterClose = (failure) => callback(failure || error);
      destroyAny(tail, error || new AbortError());
    },
  });
  if (writable) forwardWrites(duplex, head, tail);
  if (readable) forwardReads(duplex, tail);
  return duplex;
}
