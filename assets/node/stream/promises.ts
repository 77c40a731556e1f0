import { whenFinished } from '../internal/stream/finished.ts';
import { type PipelineOptions, runPipeline } from '../internal/stream/pipeline.ts';
import { isIterable, isNodeStream, isWebPair, isWebWritable } from '../internal/stream/status.ts';

function isOptions(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return !isNodeStream(value) && !isIterable(value) && !isWebWritable(value) && !isWebPair(value);
}

export function pipeline(...stages: unknown[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const options = isOptions(stages.at(-1)) ? (stages.pop() as PipelineOptions) : undefined;
    runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
  });
}

export const finished = Object.defineProperty(whenFinished, 'name', { value: 'finished' });

export default { finished, pipeline };
