// Whether a certificate is for a host, a mailbox or an address, by the rules of RFC 6125 and OpenSSL's options.

import { isIP } from '../../../net.ts';
import { invalidArgValue, plainCodedError } from '../../errors.ts';
import { URL } from '../../url/url.ts';
import { validateBoolean, validateObject, validateString } from '../../validators.ts';
import { type Decoded, nameTags } from './decoded.ts';
import { attributesOf, bytesOfName } from './names.ts';

const defaults = {
  subject: 'default',
  wildcards: true,
  partialWildcards: true,
  multiLabelWildcards: false,
  singleLabelSubdomains: false,
};

export type MatchOptions = Partial<typeof defaults>;
type Rules = typeof defaults;

export function readRules(options: MatchOptions = {}): Rules {
  validateObject(options, 'options');
  const given = Object.entries(options).filter(([name, value]) => name in defaults && value !== undefined);
  const { subject, ...flags } = { ...defaults, ...Object.fromEntries(given) };
  validateString(subject, 'options.subject');
  for (const [name, flag] of Object.entries(flags)) validateBoolean(flag, `options.${name}`);
  if (!['default', 'always', 'never'].includes(subject)) throw invalidArgValue('options.subject', subject);
  return { subject, ...flags };
}

const invalid = (what: string): Error => plainCodedError(TypeError, 'ERR_INVALID_ARG_VALUE', `Invalid ${what}`);

/** The alternative names of one kind, and then the attributes of the subject that may stand in for them. */
function candidates(certificate: Decoded, tag: number, label: string, { subject }: Rules): string[] {
  const names = (certificate.altNames ?? []).filter((name) => name.tag === tag);
  const texts = names.map((name) => bytesOfName(name).toString('latin1'));
  if (subject === 'never' || (subject === 'default' && names.length > 0)) return texts;
  const attributes = attributesOf(certificate.subject).flat();
  return [...texts, ...attributes.filter(([each]) => each === label).map(([, text]) => text)];
}

/** A star counts only at an end of the first label, and only before two further labels. */
const wildcardPattern = /^(?:\*([a-z\d-]*)|([a-z\d][a-z\d-]*)\*)((?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?){2,})$/;

function matchesHost(pattern: string, host: string, rules: Rules): boolean {
  if (host.startsWith('.') && host.length > 1) {
    // This asks for any name below the domain.
    return pattern.endsWith(host) && !(rules.singleLabelSubdomains && pattern.slice(0, -host.length).includes('.'));
  }
  const [whole, afterStar = '', prefix = '', domain] = wildcardPattern.exec(pattern) ?? [];
  const isPartial = prefix !== '' || afterStar !== '';
  const isWildcard = whole !== undefined && rules.wildcards && !prefix.startsWith('xn--');
  if (!isWildcard || (isPartial && !rules.partialWildcards)) return pattern === host;
  const suffix = afterStar + domain;
  if (host.length < prefix.length + suffix.length || !host.startsWith(prefix) || !host.endsWith(suffix)) return false;
  const covered = host.slice(prefix.length, -suffix.length);
  if (covered === '*') return true;
  if (isPartial) return !host.startsWith('xn--') && /^[a-z\d-]*$/.test(covered);
  return (rules.multiLabelWildcards ? /^[a-z\d.-]+$/ : /^[a-z\d-]+$/).test(covered);
}

/** Returns the name in the certificate that matches. */
export function findHost(certificate: Decoded, host: string, rules: Rules): string | undefined {
  if (host.slice(0, -1).includes('\0')) throw invalid('name');
  const matches = (pattern: string): boolean => matchesHost(pattern.toLowerCase(), host.toLowerCase(), rules);
  return candidates(certificate, nameTags.dns, 'CN', rules).find(matches);
}

export function hasEmail(certificate: Decoded, email: string, rules: Rules): boolean {
  if (email.slice(0, -1).includes('\0')) throw invalid('name');
  const fold = (mailbox: string): string => mailbox.replace(/@[^@]*$/, (domain) => domain.toLowerCase());
  return candidates(certificate, nameTags.email, 'emailAddress', rules).some((each) => fold(each) === fold(email));
}

export function hasAddress(certificate: Decoded, address: string): boolean {
  const family = isIP(address);
  if (family === 0 || address.includes('%')) throw invalid('IP');
  // A URL writes each IPv6 address in one way.
  const canonical = (text: string): string => new URL(`http://[${text}]`).hostname;
  return (certificate.altNames ?? []).some((name) => {
    const bytes = bytesOfName(name);
    if (name.tag !== nameTags.ip || bytes.length !== (family === 4 ? 4 : 16)) return false;
    if (family === 4) return bytes.join('.') === address;
    return canonical(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:')) === canonical(address);
  });
}
