// net.SocketAddress and net.BlockList.

import { URL } from '../../url.ts';
import { invalidArgType, invalidArgValue, plainCodedError } from '../errors.ts';
import { validateInteger, validateObject, validateString } from '../validators.ts';
import { defineInterface } from '../web/interface.ts';
import { toPort } from './errors.ts';
import { familyOf, isIP } from './ip.ts';

/** IPv4 addresses are counted as the IPv6 ones that they map to. */
const mappedIPv4 = 0xffffn << 32n;

function toNumber(address: string): bigint {
  const join = (parts: string[], bits: bigint, prefix: string) =>
    parts.reduce((sum, part) => (sum << bits) | BigInt(prefix + part), 0n);
  if (!address.includes(':')) return mappedIPv4 | join(address.split('.'), 8n, '');
  const [front, back = []] = inHex(address)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  return join([...front, ...Array<string>(8 - front.length - back.length).fill('0'), ...back], 16n, '0x');
}

const inHex = (address: string): string => new URL(`http://[${address.split('%')[0]}]`).hostname.slice(1, -1);

function toCanonical(address: string): string {
  const number = toNumber(address);
  if (number >> 32n !== 0xffffn) return inHex(address);
  const dotted = [24n, 16n, 8n, 0n].map((shift) => (number >> shift) & 0xffn).join('.');
  return address.includes(':') ? `::ffff:${dotted}` : dotted;
}

export class SocketAddress {
  readonly #fields: { address: string; port: number; family: string; flowlabel: number };

  constructor(options: { address?: string; port?: number; family?: string; flowlabel?: number } = {}) {
    validateObject(options, 'options');
    const family = `${options.family ?? 'ipv4'}`.toLowerCase();
    if (family !== 'ipv4' && family !== 'ipv6') throw invalidArgValue('options.family', options.family);
    const { address = family === 'ipv4' ? '127.0.0.1' : '::', port = 0, flowlabel = 0 } = options;
    validateString(address, 'options.address');
    if (`ipv${isIP(address)}` !== family) throw plainCodedError(Error, 'ERR_INVALID_ADDRESS', 'Invalid socket address');
    this.#fields = { address: toCanonical(address), port: toPort(port, 'options.port'), family, flowlabel };
  }

  static isSocketAddress(value: unknown): value is SocketAddress {
    return typeof value === 'object' && value !== null && #fields in value;
  }

  static parse(input: string): SocketAddress | undefined {
    validateString(input, 'input');
    const url = URL.parse(`http://${input}`);
    const address = url?.hostname.replace(/^\[|\]$/g, '') ?? '';
    return isIP(address)
      ? new SocketAddress({ address, port: Number(url?.port), family: familyOf(address) })
      : undefined;
  }

  get address(): string {
    return this.#fields.address;
  }

  get port(): number {
    return this.#fields.port;
  }

  get family(): string {
    return this.#fields.family;
  }

  get flowlabel(): number {
    return this.#fields.flowlabel;
  }

  toJSON(): object {
    return { ...this.#fields };
  }
}

type Given = string | SocketAddress;

function read(address: Given, family: string, name: string): string {
  if (SocketAddress.isSocketAddress(address)) return address.address;
  validateString(address, name);
  validateString(family, 'family');
  return new SocketAddress({ address, family }).address;
}

export class BlockList {
  readonly #rules: { first: bigint; last: bigint; text: string }[] = [];

  static isBlockList(value: unknown): value is BlockList {
    return typeof value === 'object' && value !== null && #rules in value;
  }

  get rules(): string[] {
    return this.#rules.map(({ text }) => text).reverse();
  }

  addAddress(given: Given, family = 'ipv4'): void {
    const address = read(given, family, 'address');
    const number = toNumber(address);
    this.#rules.push({ first: number, last: number, text: `Address: ${familyOf(address)} ${address}` });
  }

  addRange(start: Given, end: Given, family = 'ipv4'): void {
    const [from, to] = [read(start, family, 'start'), read(end, family, 'end')];
    const [first, last] = [toNumber(from), toNumber(to)];
    if (first > last) throw invalidArgValue('start', start, 'must come before end');
    this.#rules.push({ first, last, text: `Range: ${familyOf(from)} ${from}-${to}` });
  }

  addSubnet(network: Given, prefix: number, family = 'ipv4'): void {
    const address = read(network, family, 'network');
    const bits = familyOf(address) === 'IPv4' ? 32 : 128;
    validateInteger(prefix, 'prefix', 0, bits);
    const [number, free] = [toNumber(address), (1n << BigInt(bits - prefix)) - 1n];
    const text = `Subnet: ${familyOf(address)} ${address}/${prefix}`;
    this.#rules.push({ first: number & ~free, last: number | free, text });
  }

  check(given: Given, family = 'ipv4'): boolean {
    if (!SocketAddress.isSocketAddress(given)) {
      validateString(given, 'address');
      validateString(family, 'family');
      if (`ipv${isIP(given)}` !== family.toLowerCase()) return false;
    }
    const number = toNumber(read(given, family, 'address'));
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  toJSON(): string[] {
    return this.rules;
  }

  fromJSON(data: string | string[]): void {
    const rules: unknown = typeof data === 'string' ? JSON.parse(data) : data;
    if (!Array.isArray(rules)) throw invalidArgType('data', 'one of type string or string[]', data);
    for (const rule of rules) {
      const [kind, family, first, second] = `${rule}`.split(/:? |[-/]/);
      if (kind === 'Address') this.addAddress(first, family);
      else if (kind === 'Range') this.addRange(first, second, family);
      else if (kind === 'Subnet') this.addSubnet(first, Number(second), family);
    }
  }
}

defineInterface(SocketAddress, (address) => address.toJSON());
defineInterface(BlockList, ({ rules }) => ({ rules }));
