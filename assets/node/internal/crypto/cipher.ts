// Cipheriv and Decipheriv.

import { StringDecoder } from '../../string_decoder.ts';
import { asBuffer, type Buffer } from '../buffer/buffer.ts';
import { normalizeEncoding } from '../buffer/encodings.ts';
import { invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import type { TransformCallback, TransformOptions } from '../stream/duplex.ts';
import { validateString } from '../validators.ts';
import { noBytes, toBinary, toData } from './arguments.ts';
import { requireCipher } from './cipher-names.ts';
import { Ciphering } from './ciphering.ts';
import { secretOf } from './key-formats.ts';
import { hide, LazyStream } from './lazy-stream.ts';

interface CipherOptions extends TransformOptions {
  authTagLength?: number;
}

const state: unique symbol = Symbol('state');

const invalidState = (operation: string): Error =>
  nodeError(Error, 'ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${operation}`);

/** Output in text goes through one decoder, since a character or a base64 group may span two calls. */
function output(self: CipherBase, bytes: Uint8Array, encoding: string | undefined, last: boolean): string | Buffer {
  if (!encoding || encoding === 'buffer') return asBuffer(bytes);
  self._decoder ??= new StringDecoder(encoding);
  if (self._decoder.encoding !== normalizeEncoding(encoding)) {
    const advice =
      'This is caused by either a bug in Node.js or incorrect usage of Node.js internals.\n' +
      'Please open an issue with this stack trace at https://github.com/nodejs/node/issues\n';
    throw nodeError(Error, 'ERR_INTERNAL_ASSERTION', `Cannot change encoding\n${advice}`);
  }
  return last ? self._decoder.end(bytes) : self._decoder.write(bytes);
}

class CipherBase extends LazyStream {
  declare [state]: Ciphering;
  declare _decoder: StringDecoder | null;

  update(data: unknown, inputEncoding?: string, outputEncoding?: string): string | Buffer {
    return output(this, this[state].update(toBinary(toData(data, inputEncoding), 'data')), outputEncoding, false);
  }

  final(outputEncoding?: string): string | Buffer {
    return output(this, this[state].finish(), outputEncoding, true);
  }

  setAutoPadding(autoPadding?: unknown): this {
    if (!this[state].setPadding(Boolean(autoPadding))) throw invalidState('setAutoPadding');
    return this;
  }

  setAAD(buffer: unknown, options?: { encoding?: string }): this {
    if (!this[state].addData(toBinary(buffer, 'aadbuf', options?.encoding))) throw invalidState('setAAD');
    return this;
  }

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    this.push(this.update(chunk, encoding));
    callback();
  }

  override _flush(callback: TransformCallback): void {
    try {
      this.push(this.final());
    } catch (error) {
      callback(error);
      return;
    }
    callback();
  }
}

class CipherMethods extends CipherBase {
  getAuthTag(): Buffer {
    const { tag } = this[state];
    if (!tag) throw invalidState('getAuthTag');
    return asBuffer(tag);
  }
}

class DecipherMethods extends CipherBase {
  setAuthTag(buffer: unknown, encoding?: string): this {
    if (!this[state].expectTag(toBinary(buffer, 'buffer', encoding))) throw invalidState('setAuthTag');
    return this;
  }
}

function initCipher(self: CipherBase, cipher: unknown, key: unknown, iv: unknown, options?: CipherOptions): void {
  validateString(cipher, 'cipher');
  const [secret, vector] = [secretOf(key, options?.encoding), iv === null ? noBytes : toBinary(iv, 'iv')];
  const tagLength = options?.authTagLength ?? undefined;
  if (tagLength !== undefined && tagLength !== tagLength >>> 0)
    throw invalidArgValue('options.authTagLength', tagLength);
  hide(self, state, new Ciphering(requireCipher(cipher), secret, vector, self instanceof CipherMethods, tagLength));
  self._decoder = null;
  self._options = options;
}

export const Cipheriv = callable('Cipheriv', CipherMethods, initCipher);
export const Decipheriv = callable('Decipheriv', DecipherMethods, initCipher);

export function createCipheriv(cipher: string, key: unknown, iv: unknown, options?: CipherOptions): CipherMethods {
  return new Cipheriv(cipher, key, iv, options);
}

export function createDecipheriv(cipher: string, key: unknown, iv: unknown, options?: CipherOptions): DecipherMethods {
  return new Decipheriv(cipher, key, iv, options);
}
