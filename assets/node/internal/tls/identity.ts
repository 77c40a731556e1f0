// Certificates as node:tls shows them, and whether one is for a host (RFC 6125).

import type { Buffer } from '../buffer/buffer.ts';
import { X509Certificate } from '../crypto/x509/certificate.ts';
import { nodeError } from '../errors.ts';
import { SocketAddress } from '../net/block-list.ts';
import { familyOf, isIP } from '../net/ip.ts';

export interface Certificate {
  subject?: { CN?: string | string[] };
  subjectaltname?: string;
  issuerCertificate?: Certificate;
}

function describe(certificate: X509Certificate): Certificate {
  return Object.fromEntries(Object.entries(certificate.toLegacyObject()).filter(([, value]) => value !== undefined));
}

/** With `detailed`, each certificate leads to its issuer's, and a root to itself. */
export function describeChain(chain: (Buffer | string)[], detailed: boolean): Certificate {
  const parsed = chain.slice(0, detailed ? undefined : 1).map((each) => new X509Certificate(each));
  const described = parsed.map(describe);
  for (const [i, each] of detailed ? described.entries() : []) {
    const issuer = described[i + 1] ?? (parsed[i].issuer === parsed[i].subject ? each : undefined);
    if (issuer) each.issuerCertificate = issuer;
  }
  return described[0] ?? {};
}

const labelsOf = (name: string): string[] => name.replace(/\.$/, '').toLowerCase().split('.');

/** A wildcard stands within the first of at least three labels, and not in an international one. */
function matches(host: string, pattern: string): boolean {
  const [[label, ...domain], [wanted, ...wantedDomain]] = [labelsOf(host), labelsOf(pattern)];
  if (!/^[!-~]+$/.test(pattern) || !wanted || wantedDomain.includes('')) return false;
  if (domain.length !== wantedDomain.length || domain.join('.') !== wantedDomain.join('.')) return false;
  const [prefix, suffix, ...more] = wanted.split('*');
  if (suffix === undefined || wanted.includes('xn--')) return label === wanted;
  const fits = label.length >= prefix.length + suffix.length && label.startsWith(prefix) && label.endsWith(suffix);
  return fits && more.length === 0 && domain.length >= 2;
}

/** A name that holds a comma is quoted, so that it cannot pass for two. */
function altNamesOf(text: string, kind: string): string[] {
  const entries = [...text.matchAll(/(?:[^,"]|"(?:[^"\\]|\\.)*")+/g)].map(([entry]) => entry.trimStart());
  return entries.filter((entry) => entry.startsWith(kind)).map((entry) => entry.slice(kind.length));
}

const canonical = (address: string): string => new SocketAddress({ address, family: familyOf(address) }).address;

function findMismatch(host: string, { subject, subjectaltname = '' }: Certificate): string | undefined {
  if (isIP(host)) {
    const addresses = altNamesOf(subjectaltname, 'IP Address:').filter(isIP).map(canonical);
    return addresses.includes(canonical(host))
      ? undefined
      : `IP: ${host} is not in the cert's list: ${addresses.join(', ')}`;
  }
  const altNames = altNamesOf(subjectaltname, 'DNS:');
  const names = altNames.length > 0 ? altNames : [subject?.CN ?? []].flat();
  if (names.length === 0) return 'Cert does not contain a DNS name';
  if (names.some((name) => matches(host, name))) return undefined;
  const problem = altNames.length > 0 ? `in the cert's altnames: ${subjectaltname}` : `cert's CN: ${subject?.CN}`;
  return `Host: ${host}. is not ${problem}`;
}

export function checkServerIdentity(hostname: string, cert: Certificate): Error | undefined {
  const host = `${hostname}`.replace(/\.$/, '');
  const reason = findMismatch(host, cert);
  if (reason === undefined) return undefined;
  const message = `Hostname/IP does not match certificate's altnames: ${reason}`;
  return Object.assign(nodeError(Error, 'ERR_TLS_CERT_ALTNAME_INVALID', message), { reason, host, cert });
}
