// V8's messages for regular expressions that do not compile.

import { natives } from '../../natives.ts';

type Reason = string | ((pattern: string) => string);

const endsInBackslash = (pattern: string): boolean => /(?<!\\)(\\\\)*\\$/.test(pattern.slice(-1000));
const withoutEscapes = (pattern: string): string => pattern.replace(/\\./gs, '');

const reasons = new Map<string, Reason>(
  Object.entries({
    "expecting ')'": 'Unterminated group',
    'extraneous characters at the end': "Unmatched ')'",
    'nothing to repeat': 'Nothing to repeat',
    'unexpected end': (pattern) => {
      if (endsInBackslash(pattern)) return '\\ at end of pattern';
      return /\[[^\]]*$/.test(withoutEscapes(pattern)) ? 'Unterminated character class' : 'Unterminated group';
    },
    'invalid class range': (pattern) =>
      /\\[dws]-[^\]]|-\\[dwsp]/i.test(pattern) ? 'Invalid character class' : 'Range out of order in character class',
    'invalid repetition count': (pattern) =>
      Array.from(pattern.matchAll(/\{(\d+),(\d+)\}/g)).some(([, least, most]) => Number(least) > Number(most))
        ? 'numbers out of order in {} quantifier'
        : 'Incomplete quantifier',
    'syntax error': 'Lone quantifier brackets',
    'invalid group': 'Invalid group',
    'repeated flag in modifier': 'Repeated flag in flag group',
    'empty modifier': 'Invalid flag group',
    'two dashes in modifier': 'Multiple dashes in flag group',
    'invalid group name': 'Invalid capture group name',
    'duplicate group name': 'Duplicate capture group name',
    'group name not defined': 'Invalid named capture referenced',
    'expecting group name': 'Invalid named reference',
    'back reference out of range in regular expression': 'Invalid escape',
    'invalid decimal escape in regular expression': 'Invalid decimal escape',
    'invalid escape sequence in regular expression': (pattern) =>
      /\\u(?![\da-f]{4}|\{(10|[\da-f])?[\da-f]{1,4}\})/i.test(pattern) ? 'Invalid Unicode escape' : 'Invalid escape',
    "expecting '{' after \\p": 'Invalid property name',
    'unknown unicode general category': 'Invalid property name',
    'unknown unicode property name': 'Invalid property name',
    'unknown unicode property value': 'Invalid property name',
    'unknown unicode script': 'Invalid property name',
    'too many captures': 'Too many captures',
  } satisfies Record<string, Reason>),
);

export const isAboutPattern = (message: string): boolean => reasons.has(message);

export function describeInvalidPattern(message: string, source: unknown, flags: unknown = ''): string {
  if (message === 'invalid regular expression flags') return `Invalid flags supplied to RegExp constructor '${flags}'`;
  const pattern = natives.classOf(source) === 'RegExp' ? (source as RegExp).source : String(source);
  const reason = reasons.get(message) ?? message;
  const sorted = [...String(flags)].sort().join('');
  return `Invalid regular expression: /${pattern}/${sorted}: ${typeof reason === 'string' ? reason : reason(pattern)}`;
}

/** The engine does not always say where a bad literal is, so it is the first that fails in the same way. */
export function describeInvalidLiteral(message: string, code: string): string | undefined {
  const literals = /(?:^|[(,=:[!&|?{};>]|return)\s*\/(?![*/])((?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+)\/([a-z]*)/gm;
  for (const [, pattern, flags] of code.matchAll(literals)) {
    try {
      new RegExp(pattern, flags);
    } catch (error) {
      if ((error as Error).message === message) return describeInvalidPattern(message, pattern, flags);
    }
  }
  return undefined;
}
