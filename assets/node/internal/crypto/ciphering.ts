// One encryption or decryption in progress, for Cipheriv and for WebCrypto.

import { plainCodedError } from '../errors.ts';
import { copyOf, noBytes } from './arguments.ts';
import { type CipherKind, takesIV } from './cipher-names.ts';
import { cryptoError, Handle, op } from './errors.ts';
import { equalBytes } from './random.ts';

type Bytes = Uint8Array;

const openCipher = op<[family: string, mode: string, key: Bytes, iv: Bytes, encrypt: boolean], number>('openCipher');
const updateCipher = op<[handle: number, input: Bytes, padded: boolean], Bytes>('updateCipher');
const authenticate = op<[handle: number, data: Bytes], void>('authenticate');
const finishCipher = op<[handle: number, padded: boolean], Bytes>('finishCipher');
export const wrapKey = op<[key: Bytes, iv: Bytes, data: Bytes, wrap: boolean], Bytes>('wrapKey');

const fullTag = 16;

const badTagLength = (length: number): Error =>
  plainCodedError(TypeError, 'ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${length}`);

/** Methods that return a boolean say whether the call came at a time when it is allowed. */
export class Ciphering {
  readonly #mode: string;
  readonly #encrypt: boolean;
  readonly #tagLength: number | undefined;
  /** Key wrap takes each update as a message, and so has no state on the host. */
  readonly #wrapping: [key: Bytes, iv: Bytes] | undefined;
  readonly #handle: Handle | undefined;
  #stage: 'fresh' | 'started' | 'finished' = 'fresh';
  #padded = true;
  #tag: Bytes | undefined;

  constructor(kind: CipherKind, key: Bytes, iv: Bytes, encrypt: boolean, tagLength?: number) {
    this.#mode = kind.mode;
    this.#encrypt = encrypt;
    this.#tagLength = tagLength ?? (kind.mode === 'poly1305' ? fullTag : undefined);
    if (!takesIV(kind, iv.length))
      throw plainCodedError(TypeError, 'ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector');
    if (this.#authenticated && tagLength !== undefined && !this.#takesTag(tagLength)) throw badTagLength(tagLength);
    if (key.length !== kind.keyLength)
      throw plainCodedError(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
    if (kind.mode === 'wrap') this.#wrapping = [copyOf(key), copyOf(iv)];
    else this.#handle = new Handle(openCipher(kind.family, kind.mode, key, iv, encrypt));
  }

  get #authenticated(): boolean {
    return this.#mode === 'gcm' || this.#mode === 'poly1305';
  }

  get #id(): number {
    return (this.#handle as Handle).id;
  }

  #takesTag(length: number): boolean {
    return length <= fullTag && (this.#mode === 'gcm' ? length >= 12 || length === 8 || length === 4 : length >= 1);
  }

  /** The tag of a finished encryption. */
  get tag(): Bytes | undefined {
    return this.#tag && copyOf(this.#tag);
  }

  setPadding(padded: boolean): boolean {
    this.#padded = padded;
    return this.#stage !== 'finished';
  }

  addData(data: Bytes): boolean {
    if (!this.#authenticated || this.#stage !== 'fresh') return false;
    authenticate(this.#id, data);
    return true;
  }

  expectTag(tag: Bytes): boolean {
    if (!this.#authenticated || this.#tag || this.#stage === 'finished') return false;
    if (!this.#takesTag(tag.length) || tag.length !== (this.#tagLength ?? tag.length)) throw badTagLength(tag.length);
    this.#tag = copyOf(tag);
    return true;
  }

  update(input: Bytes): Bytes {
    if (this.#stage === 'finished') throw cryptoError('data refused');
    if (input.length === 0) return copyOf(noBytes);
    this.#stage = 'started';
    return this.#wrapping
      ? wrapKey(...this.#wrapping, input, this.#encrypt)
      : updateCipher(this.#id, input, this.#padded);
  }

  finish(): Bytes {
    if (this.#stage === 'finished') throw plainCodedError(Error, 'ERR_CRYPTO_INVALID_STATE', 'Invalid state');
    this.#stage = 'finished';
    if (!this.#handle) return copyOf(noBytes);
    let last: Bytes;
    try {
      last = finishCipher(this.#id, this.#padded);
    } finally {
      this.#handle.close();
    }
    if (!this.#authenticated) return last;
    if (this.#encrypt) this.#tag = last.subarray(0, this.#tagLength);
    else if (!this.#tag || !equalBytes(this.#tag, last.subarray(0, this.#tag.length)))
      throw cryptoError('not authentic');
    return copyOf(noBytes);
  }
}
