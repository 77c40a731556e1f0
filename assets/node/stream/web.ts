import { CompressionStream, DecompressionStream } from '../internal/web/streams/compression.ts';
import {
  ReadableByteStreamController,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
} from '../internal/web/streams/controllers.ts';
import {
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamDefaultReader,
} from '../internal/web/streams/readable.ts';
import { ByteLengthQueuingStrategy, CountQueuingStrategy } from '../internal/web/streams/strategies.ts';
import { TextDecoderStream, TextEncoderStream } from '../internal/web/streams/text.ts';
import { TransformStream, TransformStreamDefaultController } from '../internal/web/streams/transform.ts';
import {
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
} from '../internal/web/streams/writable.ts';

export { ReadableStream, TransformStream, WritableStream };
export type { ReadableByteStreamController, ReadableStreamDefaultController, ReadableStreamDefaultReader };

export default {
  ReadableStream,
  ReadableStreamDefaultReader,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ReadableByteStreamController,
  ReadableStreamDefaultController,
  TransformStream,
  TransformStreamDefaultController,
  WritableStream,
  WritableStreamDefaultWriter,
  WritableStreamDefaultController,
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  TextEncoderStream,
  TextDecoderStream,
  CompressionStream,
  DecompressionStream,
};
