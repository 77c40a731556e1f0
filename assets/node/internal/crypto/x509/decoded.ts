// A certificate as the host decodes it; see wasmjs/internal/ops/certificates. Bytes are in base64, and object
// identifiers in dotted form.

import { hostSync } from '../../host.ts';

export type Name = { type: string; value: string | null }[][];

/** The kinds of general name, by their numbers in RFC 5280. */
export const nameTags = { other: 0, email: 1, dns: 2, x400: 3, directory: 4, party: 5, uri: 6, ip: 7, id: 8 };

export interface GeneralName {
  tag: number;
  bytes: string | null;
  id: string;
  directory: Name | null;
  method: string;
}

export interface Decoded {
  raw: string;
  signed: string;
  signature: string;
  algorithm: string;
  pss?: { hash: string; maskHash: string; saltLength: number };
  serial: string;
  issuer: Name;
  subject: Name;
  notBefore: number;
  notAfter: number;
  publicKey: string;
  altNames: GeneralName[] | null;
  access: GeneralName[] | null;
  purposes: string[] | null;
  isAuthority: boolean;
  mayNotSign: boolean;
  keyId: string | null;
  issuerKeyId: string | null;
  issuerSerial: string;
  issuerOfIssuer: GeneralName[] | null;
}

export const decode = hostSync<[input: Uint8Array], Decoded | null>('certificates.decode');
