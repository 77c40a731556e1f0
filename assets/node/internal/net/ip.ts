import { hostSync } from '../host.ts';

const addressFamily = hostSync<[text: string], 0 | 4 | 6>('process.addressFamily');

export const isIP = (text: unknown): 0 | 4 | 6 => addressFamily(`${text}`);

/** The family of what is known to be an address. */
export const familyOf = (address: string): 'IPv4' | 'IPv6' => (address.includes(':') ? 'IPv6' : 'IPv4');
