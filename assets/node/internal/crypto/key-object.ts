// KeyObject, and the functions that make one from a key's encoding.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgType, invalidArgValue } from '../errors.ts';
import { keyBrands } from '../types.ts';
import { validateObject } from '../validators.ts';
import { copyOf, isBinary, toBigInt, toBinary } from './arguments.ts';
import { opensslCurveName } from './curves.ts';
import { type KeyOptions, keyWriter, readKey } from './key-formats.ts';
import {
  algorithmOf,
  fromBase64,
  type Jwk,
  type KeyType,
  type Material,
  materials,
  modulusLength,
  publicHalf,
  sameMaterial,
  toJwk,
  typeOf,
} from './material.ts';
import { type CryptoKey, keyOf, toCryptoKey } from './web/crypto-key.ts';
import { adoptMaterial } from './web/import.ts';

const keyType: unique symbol = Symbol('kKeyType');

/** Scripts never see a Material, so only this module can make a key. */
class KeyHandle {
  readonly material: Material;

  constructor(material: Material) {
    this.material = material;
  }
}

export class KeyObject {
  declare [keyType]: KeyType;

  constructor(type: KeyType, handle: unknown) {
    if (type !== 'secret' && type !== 'public' && type !== 'private') throw invalidArgValue('type', type);
    if (!(handle instanceof KeyHandle)) throw invalidArgType('handle', 'of type object', handle);
    this[keyType] = type;
    materials.set(this, handle.material);
    keyBrands.keyObjects.add(this);
  }

  static from(key: object): KeyObject {
    if (!keyBrands.cryptoKeys.has(key)) throw invalidArgType('key', 'an instance of CryptoKey', key);
    return toKeyObject(materialOf(key));
  }

  get type(): KeyType {
    return this[keyType];
  }

  equals(otherKeyObject: object): boolean {
    if (!keyBrands.keyObjects.has(otherKeyObject))
      throw invalidArgType('otherKeyObject', 'an instance of KeyObject', otherKeyObject);
    return sameMaterial(materialOf(this), materialOf(otherKeyObject));
  }

  toCryptoKey(algorithm: unknown, extractable: unknown, keyUsages: unknown): CryptoKey {
    return adoptMaterial(materialOf(this), algorithm, extractable, keyUsages);
  }
}

Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, { value: 'KeyObject', configurable: true });

const materialOf = <Kind extends Material>(key: object): Kind => materials.get(key) as Kind;

class SecretKeyObject extends KeyObject {
  get symmetricKeySize(): number {
    return materialOf<Uint8Array>(this).length;
  }

  export(options: KeyOptions = {}): unknown {
    validateObject(options, 'options');
    if (options.format === 'jwk') return toJwk(materialOf(this));
    if (options.format === undefined || options.format === 'buffer') return Buffer.from(materialOf(this));
    throw invalidArgValue('options.format', options.format, "must be one of: undefined, 'buffer', 'jwk'");
  }
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType(): string {
    return algorithmOf(materialOf(this));
  }

  get asymmetricKeyDetails(): object {
    const key = materialOf<Jwk>(this);
    if (key.kty === 'RSA') return { modulusLength: modulusLength(key), publicExponent: toBigInt(fromBase64(key.e)) };
    return key.kty === 'EC' ? { namedCurve: opensslCurveName(key.crv) } : {};
  }

  export(options: KeyOptions): unknown {
    const key = materialOf<Jwk>(this);
    return keyWriter(options, key.kty, this.type === 'private')(key);
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

const classes = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

export function toKeyObject(material: Material): KeyObject {
  const type = typeOf(material);
  return new classes[type](type, new KeyHandle(material));
}

export function createSecretKey(key: unknown, encoding?: string): KeyObject {
  if (typeof key !== 'string' && !isBinary(key))
    throw invalidArgType('key', 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', key);
  return toKeyObject(copyOf(toBinary(key, 'key', encoding)));
}

export const createPublicKey = (key: unknown): KeyObject => toKeyObject(publicHalf(readKey(key, false, true)));
export const createPrivateKey = (key: unknown): KeyObject => toKeyObject(readKey(key, true, true));

/** Copies a KeyObject or a CryptoKey, for structuredClone. */
export function cloneKey(original: object): object {
  const key = keyOf(original);
  return key ? toCryptoKey(key) : toKeyObject(materialOf(original));
}
