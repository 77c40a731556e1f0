// crypto.X509Certificate.

import { asBuffer, Buffer } from '../../buffer/buffer.ts';
import { invalidArgType, invalidArgValue } from '../../errors.ts';
import { inspect } from '../../inspect/inspect.ts';
import { customInspect } from '../../inspect/options.ts';
import { bytesOf, keyBrands } from '../../types.ts';
import { validateString } from '../../validators.ts';
import { toBigInt } from '../arguments.ts';
import { opensslCurveName } from '../curves.ts';
import { digestOnce } from '../digests.ts';
import { cryptoError } from '../errors.ts';
import { type KeyObject, toKeyObject } from '../key-object.ts';
import { decodeKey, encodePoint, fromBase64, type Jwk, materials, publicHalf, sameMaterial } from '../material.ts';
import { type Decoded, decode, type Name } from './decoded.ts';
import { findHost, hasAddress, hasEmail, type MatchOptions, readRules } from './matching.ts';
import { attributesOf, formatAccess, formatGeneralName, formatName, sameName } from './names.ts';
import { couldBeSignedBy, isSignedBy, signatureAlgorithm } from './signatures.ts';

const inspected = `subject subjectAltName issuer infoAccess validFrom validTo validFromDate validToDate fingerprint
  fingerprint256 fingerprint512 keyUsage serialNumber signatureAlgorithm signatureAlgorithmOid`.split(/\s+/);

/** Gives OpenSSL's form: "Feb  3 04:05:06 2020 GMT". */
function formatTime(time: number): string {
  const [, day, month, year, clock] = new Date(time).toUTCString().split(' ');
  return `${month} ${day.replace(/^0/, ' ')} ${clock} ${Number(year)} GMT`;
}

function keyOf(keyObject: unknown, type: string): Jwk {
  if (!keyBrands.keyObjects.has(keyObject as object))
    throw invalidArgType('pkey', 'an instance of KeyObject', keyObject);
  if ((keyObject as KeyObject).type !== type) throw invalidArgValue('pkey', keyObject);
  return materials.get(keyObject as object) as Jwk;
}

/** Gathers the values of each label. A label with one value has it bare, unless `alwaysLists` is set. */
function gather(entries: string[][], alwaysLists: boolean): object {
  const gathered: Record<string, string | string[]> = Object.create(null);
  for (const [label, value] of entries) {
    gathered[label] = label in gathered || alwaysLists ? [gathered[label] ?? [], value].flat() : value;
  }
  return gathered;
}

const legacyName = (name: Name): object => gather(attributesOf(name).flat(), false);

function legacyAccess(line: string): string[] {
  const colon = line.indexOf(':');
  const value = line.slice(colon + 1);
  return [line.slice(0, colon), value.startsWith('"') ? JSON.parse(value) : value];
}

function legacyKey(key: Jwk, encoded: Buffer) {
  const digits = (number?: string): string => toBigInt(fromBase64(number)).toString(16).toUpperCase();
  if (key.kty === 'RSA') {
    const bits = toBigInt(fromBase64(key.n)).toString(2).length;
    return { modulus: digits(key.n), exponent: `0x${digits(key.e)}`, pubkey: encoded, bits };
  }
  if (key.kty !== 'EC') return {};
  const nistCurve = key.crv?.startsWith('P-') ? key.crv : undefined;
  const bits = Number(/\d{3}/.exec(key.crv as string));
  return { pubkey: encodePoint(key), bits, asn1Curve: opensslCurveName(key.crv), nistCurve };
}

export class X509Certificate {
  readonly #decoded: Decoded;
  readonly #raw: Buffer;
  #publicKey: KeyObject | undefined;

  constructor(buffer: unknown) {
    if (typeof buffer !== 'string' && !ArrayBuffer.isView(buffer)) {
      throw invalidArgType('buffer', 'of type string or an instance of Buffer, TypedArray, or DataView', buffer);
    }
    const decoded = decode(typeof buffer === 'string' ? Buffer.from(buffer) : bytesOf(buffer));
    if (decoded === null) throw cryptoError('no start line');
    this.#decoded = decoded;
    this.#raw = Buffer.from(decoded.raw, 'base64');
  }

  get subject(): string | undefined {
    return formatName(this.#decoded.subject);
  }

  get subjectAltName(): string | undefined {
    return this.#decoded.altNames?.map(formatGeneralName).join(', ');
  }

  get issuer(): string | undefined {
    return formatName(this.#decoded.issuer);
  }

  /** Only a certificate that came over TLS has one. */
  get issuerCertificate(): undefined {
    return undefined;
  }

  get infoAccess(): string | undefined {
    return this.#decoded.access?.map(formatAccess).join('\n');
  }

  get validFrom(): string {
    return formatTime(this.#decoded.notBefore);
  }

  get validTo(): string {
    return formatTime(this.#decoded.notAfter);
  }

  get validFromDate(): Date {
    return new Date(this.#decoded.notBefore);
  }

  get validToDate(): Date {
    return new Date(this.#decoded.notAfter);
  }

  get fingerprint(): string {
    return this.#fingerprint('sha1');
  }

  get fingerprint256(): string {
    return this.#fingerprint('sha256');
  }

  get fingerprint512(): string {
    return this.#fingerprint('sha512');
  }

  /** Despite its name, this is the extended key usage. */
  get keyUsage(): string[] | undefined {
    return this.#decoded.purposes ?? undefined;
  }

  get serialNumber(): string {
    const { serial } = this.#decoded;
    return serial === '0' ? serial : serial.toUpperCase().replace(/\w+/, (hex) => (hex.length % 2 ? `0${hex}` : hex));
  }

  get signatureAlgorithm(): string {
    return signatureAlgorithm(this.#decoded)[0];
  }

  get signatureAlgorithmOid(): string {
    return this.#decoded.algorithm;
  }

  get raw(): Buffer {
    return this.#raw;
  }

  get publicKey(): KeyObject {
    this.#publicKey ??= toKeyObject(decodeKey(Buffer.from(this.#decoded.publicKey, 'base64'), 'spki', false));
    return this.#publicKey;
  }

  toString(): string {
    return `-----BEGIN CERTIFICATE-----\n${this.#decoded.raw.replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`;
  }

  toJSON(): string {
    return this.toString();
  }

  get ca(): boolean {
    return this.#decoded.isAuthority && !this.#decoded.mayNotSign;
  }

  checkHost(name: string, options?: MatchOptions): string | undefined {
    validateString(name, 'name');
    return findHost(this.#decoded, name, readRules(options));
  }

  checkEmail(email: string, options?: MatchOptions): string | undefined {
    validateString(email, 'email');
    return hasEmail(this.#decoded, email, readRules(options)) ? email : undefined;
  }

  checkIP(ip: string, options?: MatchOptions): string | undefined {
    validateString(ip, 'ip');
    readRules(options);
    return hasAddress(this.#decoded, ip) ? ip : undefined;
  }

  /** Compares what the two certificates say of themselves. It does not check the signature. */
  checkIssued(otherCert: X509Certificate): boolean {
    if (Object(otherCert) !== otherCert || !(#decoded in otherCert)) {
      throw invalidArgType('otherCert', 'an instance of X509Certificate', otherCert);
    }
    const [own, issuer] = [this.#decoded, otherCert.#decoded];
    const issuerOfIssuer = own.issuerOfIssuer?.find((name) => name.directory !== null)?.directory;
    return (
      sameName(own.issuer, issuer.subject) &&
      (!own.issuerKeyId || !issuer.keyId || own.issuerKeyId === issuer.keyId) &&
      (own.issuerSerial === '' || own.issuerSerial === issuer.serial) &&
      (!issuerOfIssuer || sameName(issuerOfIssuer, issuer.issuer)) &&
      !issuer.mayNotSign &&
      couldBeSignedBy(own, keyOf(otherCert.publicKey, 'public'))
    );
  }

  checkPrivateKey(pkey: KeyObject): boolean {
    return sameMaterial(publicHalf(keyOf(pkey, 'private')), keyOf(this.publicKey, 'public'));
  }

  verify(pkey: KeyObject): boolean {
    return isSignedBy(this.#decoded, keyOf(pkey, 'public'));
  }

  toLegacyObject(): object {
    const { subject, issuer, access, publicKey } = this.#decoded;
    const key = legacyKey(keyOf(this.publicKey, 'public'), Buffer.from(publicKey, 'base64'));
    return {
      subject: legacyName(subject),
      issuer: legacyName(issuer),
      subjectaltname: this.subjectAltName,
      infoAccess: access === null ? undefined : gather(access.map(formatAccess).map(legacyAccess), true),
      ca: this.ca,
      modulus: key.modulus,
      exponent: key.exponent,
      pubkey: key.pubkey,
      bits: key.bits,
      valid_from: this.validFrom,
      valid_to: this.validTo,
      fingerprint: this.fingerprint,
      fingerprint256: this.fingerprint256,
      fingerprint512: this.fingerprint512,
      ext_key_usage: this.keyUsage,
      serialNumber: this.serialNumber,
      raw: this.raw,
      asn1Curve: key.asn1Curve,
      nistCurve: key.nistCurve,
    };
  }

  [customInspect](depth: number, options: { depth?: number | null }): unknown {
    if (depth < 0) return this;
    const fields = Object.fromEntries(inspected.map((name) => [name, this[name as keyof this]]));
    const remaining = options.depth == null ? null : options.depth - 1;
    return `X509Certificate ${inspect(fields, { ...options, depth: remaining })}`;
  }

  #fingerprint(hash: string): string {
    const digest = asBuffer(digestOnce(hash, undefined, 0, Buffer.from(this.#decoded.raw, 'base64')));
    return digest
      .toString('hex')
      .toUpperCase()
      .replace(/..(?!$)/g, '$&:');
  }
}
