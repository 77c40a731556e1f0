// The names in a certificate, written as OpenSSL and Node write them.

import { Buffer } from '../../buffer/buffer.ts';
import { unsupported } from '../../unsupported.ts';
import { type GeneralName, type Name, nameTags } from './decoded.ts';

const under = (arc: string, names: Record<number, string>): [string, string][] =>
  Object.entries(names).map(([last, name]) => [`${arc}.${last}`, name]);

const attributeNames = new Map([
  ...under('2.5.4', { 3: 'CN', 4: 'SN', 5: 'serialNumber', 6: 'C', 7: 'L', 8: 'ST', 9: 'street', 10: 'O', 11: 'OU' }),
  ...under('2.5.4', { 12: 'title', 13: 'description', 15: 'businessCategory', 17: 'postalCode', 18: 'postOfficeBox' }),
  ...under('2.5.4', { 20: 'telephoneNumber', 41: 'name', 42: 'GN', 43: 'initials', 44: 'generationQualifier' }),
  ...under('2.5.4', { 46: 'dnQualifier', 65: 'pseudonym', 72: 'role', 97: 'organizationIdentifier' }),
  ...under('1.2.840.113549.1.9', { 1: 'emailAddress', 2: 'unstructuredName', 8: 'unstructuredAddress' }),
  ...under('0.9.2342.19200300.100.1', { 1: 'UID', 3: 'mail', 25: 'DC' }),
  ...under('1.3.6.1.4.1.311.60.2.1', { 1: 'jurisdictionL', 2: 'jurisdictionST', 3: 'jurisdictionC' }),
]);

/** OpenSSL has names for further identifiers under these. Elsewhere it shows the numbers, as we do. */
const namedArcs = /^(2\.5\.4|1\.2\.840\.113549|0\.9\.2342|1\.2\.643)\./;

const accessMethods = new Map(
  under('1.3.6.1.5.5.7.48', { 1: 'OCSP', 2: 'CA Issuers', 3: 'AD Time Stamping', 5: 'CA Repository' }),
);

const otherNames = new Map([
  ...under('1.3.6.1.5.5.7.8', { 5: 'XmppAddr', 7: 'SRVName', 8: 'NAIRealm', 9: 'SmtpUTF8Mailbox' }),
  ['1.3.6.1.4.1.311.20.2.3', 'UPN'],
]);

/** Returns the label and the text of each attribute, set by set. */
export function attributesOf(name: Name): [label: string, text: string][][] {
  return name.map((set) =>
    set.map(({ type, value }) => {
      const label = attributeNames.get(type) ?? (namedArcs.test(type) ? undefined : type);
      return label === undefined || value === null
        ? unsupported(`the attribute ${type} in a certificate`)
        : [label, value];
    }),
  );
}

const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');

/** These are the escapes of RFC 2253. */
const escapeValue = (text: string): string => text.replace(/[,+"\\<>;]|^[ #]| $/g, '\\$&');

export function formatName(name: Name): string | undefined {
  const escapeControls = (text: string): string =>
    text.replace(/[\0-\x1f\x7f]/g, (control) => `\\${hex(control.charCodeAt(0), 2).toUpperCase()}`);
  const lines = attributesOf(name).map((set) =>
    set.map(([label, text]) => `${label}=${escapeControls(escapeValue(text))}`).join(' + '),
  );
  return lines.join('\n') || undefined;
}

/** Quotes a name that could be mistaken for several, in a form that JSON.parse reads. */
function quoteIfUnsafe(text: string, isUnicode = false): string {
  const unprintable = isUnicode ? /[\0-\x1f\x7f,]/g : /[^ -~]|,/g;
  if (!/["\\']/.test(text) && text.search(unprintable) < 0) return text;
  const escaped = text.replace(/["\\]/g, '\\$&').replace(unprintable, (found) => `\\u${hex(found.charCodeAt(0), 4)}`);
  return `"${escaped}"`;
}

export const bytesOfName = (name: GeneralName): Buffer => Buffer.from(name.bytes ?? '', 'base64');

function formatAddress(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  if (bytes.length !== 16) return `<invalid length=${bytes.length}>`;
  return Array.from({ length: 8 }, (_, i) => hex(bytes.readUInt16BE(2 * i), 1).toUpperCase()).join(':');
}

export function formatGeneralName(name: GeneralName): string {
  const bytes = bytesOfName(name);
  switch (name.tag) {
    case nameTags.dns:
      return `DNS:${quoteIfUnsafe(bytes.toString('latin1'))}`;
    case nameTags.email:
      return `email:${quoteIfUnsafe(bytes.toString('latin1'))}`;
    case nameTags.uri:
      return `URI:${quoteIfUnsafe(bytes.toString('latin1'))}`;
    case nameTags.ip:
      return `IP Address:${formatAddress(bytes)}`;
    case nameTags.id:
      return `Registered ID:${name.id}`;
    case nameTags.directory: {
      const sets = attributesOf(name.directory ?? []).map((set) =>
        set.map(([label, text]) => `${label}=${escapeValue(text)}`).reverse(),
      );
      const oneLine = sets.map((set) => set.join('+')).reverse();
      return `DirName:${quoteIfUnsafe(oneLine.join(','), true)}`;
    }
    case nameTags.other: {
      const label = otherNames.get(name.id);
      return `othername:${label === undefined ? '<unsupported>' : quoteIfUnsafe(`${label}:${bytes}`, true)}`;
    }
    default:
      return `${name.tag === nameTags.x400 ? 'X400Name' : 'EdiPartyName'}:<unsupported>`;
  }
}

export const formatAccess = (location: GeneralName): string =>
  `${accessMethods.get(location.method) ?? location.method} - ${formatGeneralName(location)}`;

/** Names are equal if they differ only in the case of ASCII letters and in white space. */
export function sameName(a: Name, b: Name): boolean {
  const fold = (text: string | null) => text?.replace(/[A-Z]+/g, (upper) => upper.toLowerCase()).replace(/\s+/g, ' ');
  const canonical = (name: Name): string =>
    JSON.stringify(name.map((set) => set.map(({ type, value }) => `${type}=${fold(value)?.trim()}`).sort()));
  return canonical(a) === canonical(b);
}
