// The coded errors that streams raise.

import { describeReceived, invalidArgType, type NodeError, nodeError } from '../errors.ts';

const messages = {
  ERR_MULTIPLE_CALLBACK: 'Callback called multiple times',
  ERR_STREAM_CANNOT_PIPE: 'Cannot pipe, not readable',
  ERR_STREAM_PREMATURE_CLOSE: 'Premature close',
  ERR_STREAM_PUSH_AFTER_EOF: 'stream.push() after EOF',
  ERR_STREAM_UNABLE_TO_PIPE: 'Cannot pipe to a closed or destroyed stream',
  ERR_STREAM_UNSHIFT_AFTER_END_EVENT: 'stream.unshift() after end event',
  ERR_STREAM_WRITE_AFTER_END: 'write after end',
};

export function streamError(code: keyof typeof messages): NodeError {
  return nodeError(Error, code, messages[code]);
}

export function alreadyDestroyed(method: string): NodeError {
  return nodeError(Error, 'ERR_STREAM_DESTROYED', `Cannot call ${method} after a stream was destroyed`);
}

export function notImplemented(method: string): NodeError {
  return nodeError(Error, 'ERR_METHOD_NOT_IMPLEMENTED', `The ${method} method is not implemented`);
}

export function nullChunk(): NodeError {
  return nodeError(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
}

export function invalidChunk(chunk: unknown): NodeError {
  return invalidArgType('chunk', 'of type string or an instance of Buffer, TypedArray, or DataView', chunk);
}

export function unknownEncoding(encoding: unknown): NodeError {
  return nodeError(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${encoding}`);
}

export function invalidReturn(expected: string, name: string, value: unknown): NodeError {
  const got = describeReceived(value);
  const message = `Expected ${expected} to be returned from the "${name}" function but got ${got}.`;
  return nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
}

/** Keeps both of two different errors. */
export function combineErrors(inner: unknown, outer: unknown): unknown {
  if (!inner || !outer || inner === outer) return inner || outer;
  const { message, code } = outer as NodeError;
  return Object.assign(new AggregateError([outer, inner], message), { code });
}
