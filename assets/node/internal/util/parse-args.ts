// util.parseArgs.

import process from '../../process.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { validateBoolean, validateObject, validateString } from '../validators.ts';

type Value = string | boolean;

interface Option {
  type: 'string' | 'boolean';
  short?: string;
  multiple?: boolean;
  default?: Value | Value[];
}

type Options = Record<string, Option>;

interface Config {
  args?: string[];
  options?: Options;
  strict?: boolean;
  allowPositionals?: boolean;
  allowNegative?: boolean;
  tokens?: boolean;
}

interface OptionToken {
  kind: 'option';
  name: string;
  rawName: string;
  index: number;
  value: string | undefined;
  inlineValue: boolean | undefined;
}

type Token =
  OptionToken | { kind: 'positional'; index: number; value: string } | { kind: 'option-terminator'; index: number };

const lookUp = (options: Options, name: string): Option | undefined =>
  Object.hasOwn(options, name) ? options[name] : undefined;

function validateOption(option: Option, path: string): void {
  validateObject(option, path);
  if (option.type !== 'string' && option.type !== 'boolean')
    throw invalidArgType(`${path}.type`, "('string|boolean')", option.type);
  if (Object.hasOwn(option, 'short')) {
    validateString(option.short, `${path}.short`);
    if (option.short.length !== 1) throw invalidArgValue(`${path}.short`, option.short, 'must be a single character');
  }
  if (Object.hasOwn(option, 'multiple')) validateBoolean(option.multiple, `${path}.multiple`);
  if (option.default === undefined) return;
  const validate: (value: unknown, name: string) => void = option.type === 'string' ? validateString : validateBoolean;
  if (!option.multiple) validate(option.default, `${path}.default`);
  else if (!Array.isArray(option.default))
    throw invalidArgType(`${path}.default`, 'an instance of Array', option.default);
  else for (const [i, item] of option.default.entries()) validate(item, `${path}.default[${i}]`);
}

function tokenize(args: string[], options: Options): Token[] {
  const tokens: Token[] = [];
  let index = 0;
  const takesValue = (name: string): boolean => lookUp(options, name)?.type === 'string';
  const addOption = (name: string, rawName: string, inline: string | undefined): void => {
    const at = index;
    const value = inline ?? (takesValue(name) && index + 1 < args.length ? args[++index] : undefined);
    const inlineValue = value === undefined ? undefined : inline !== undefined;
    tokens.push({ kind: 'option', name, rawName, index: at, value, inlineValue });
  };
  const addShortOptions = (group: string): void => {
    for (let i = 1; i < group.length; i++) {
      const name = Object.keys(options).find((long) => options[long].short === group[i]) ?? group[i];
      const inline = takesValue(name) && i + 1 < group.length ? group.slice(i + 1) : undefined;
      addOption(name, `-${group[i]}`, inline);
      if (inline !== undefined) return;
    }
  };

  for (let terminated = false; index < args.length; index++) {
    const arg = args[index];
    if (terminated || arg.length < 2 || arg[0] !== '-') {
      tokens.push({ kind: 'positional', index, value: arg });
    } else if (arg === '--') {
      tokens.push({ kind: 'option-terminator', index });
      terminated = true;
    } else if (arg[1] !== '-') {
      addShortOptions(arg);
    } else {
      const equals = arg.indexOf('=', 3);
      const rawName = equals === -1 ? arg : arg.slice(0, equals);
      addOption(rawName.slice(2), rawName, equals === -1 ? undefined : arg.slice(equals + 1));
    }
  }
  return tokens;
}

function checkUsage(token: OptionToken, options: Options, allowNegative: boolean, allowPositionals: boolean): void {
  const { name, rawName, value } = token;
  const negated = allowNegative && name.startsWith('no-') ? lookUp(options, name.slice(3)) : undefined;
  const option = lookUp(options, name) ?? (negated?.type === 'boolean' ? negated : undefined);
  if (option === undefined) {
    const hint =
      ". To specify a positional argument starting with a '-', place it at the end of the command " +
      `after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw nodeError(
      TypeError,
      'ERR_PARSE_ARGS_UNKNOWN_OPTION',
      `Unknown option '${rawName}'${allowPositionals ? hint : ''}`,
    );
  }
  const invalid = (message: string): Error => nodeError(TypeError, 'ERR_PARSE_ARGS_INVALID_OPTION_VALUE', message);
  const names = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type === 'string' && value === undefined) throw invalid(`Option '${names} <value>' argument missing`);
  if (option.type === 'boolean' && value !== undefined) throw invalid(`Option '${names}' does not take an argument`);
  if (!token.inlineValue && value !== undefined && value.length > 1 && value[0] === '-') {
    const example = `'--${name}=-XYZ'${rawName.startsWith('--') ? '' : ` or '${rawName}-XYZ'`}`;
    throw invalid(
      `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\n` +
        `To specify an option argument starting with a dash use ${example}.`,
    );
  }
}

type Values = Record<string, Value | Value[]>;

function store(token: OptionToken, options: Options, allowNegative: boolean, values: Values): void {
  const negated = allowNegative && token.name.startsWith('no-') && token.value === undefined;
  if (negated) token.name = token.name.slice(3);
  const { name, value = !negated } = token;
  if (name === '__proto__') return;
  values[name] = lookUp(options, name)?.multiple ? [...((values[name] ?? []) as Value[]), value] : value;
}

export function parseArgs(config: Config = {}): { values: Values; positionals: string[]; tokens?: Token[] } {
  const args = config.args ?? process.argv.slice(2);
  const options = config.options ?? {};
  const strict = config.strict ?? true;
  const allowPositionals = config.allowPositionals ?? !strict;
  const allowNegative = config.allowNegative ?? false;
  if (!Array.isArray(args)) throw invalidArgType('args', 'an instance of Array', args);
  const switches = { strict, allowPositionals, tokens: config.tokens ?? false, allowNegative };
  for (const [name, value] of Object.entries(switches)) validateBoolean(value, name);
  validateObject(options, 'options');
  for (const [name, option] of Object.entries(options)) validateOption(option, `options.${name}`);

  const tokens = tokenize(args, options);
  const values: Values = Object.create(null);
  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === 'option') {
      if (strict) checkUsage(token, options, allowNegative, allowPositionals);
      store(token, options, allowNegative, values);
    } else if (token.kind === 'positional') {
      if (!allowPositionals) {
        const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
        throw nodeError(TypeError, 'ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL', message);
      }
      positionals.push(token.value);
    }
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined && name !== '__proto__') values[name] ??= option.default;
  }
  return switches.tokens ? { values, positionals, tokens } : { values, positionals };
}
