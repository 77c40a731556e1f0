import { validateString } from '../validators.ts';

/** Reads the text of a .env file. The names come out sorted, as from Node. */
export function parseEnv(content: string): Record<string, string> {
  validateString(content, 'content');
  const assignment = /^[ \t]*(?:export +)?([^#=\s][^=\n]*)=[ \t]*(?:(["'`])([\s\S]*?)\2.*|(["'`].*)|([^#\n]*))/gm;
  const variables = new Map<string, string>();
  for (const [, name, quote, quoted, unclosed, bare] of content.replaceAll('\r', '').matchAll(assignment)) {
    variables.set(name.trim(), quote === '"' ? quoted.replaceAll('\\n', '\n') : (quoted ?? unclosed ?? bare.trim()));
  }
  return Object.fromEntries([...variables].sort(([a], [b]) => (a < b ? -1 : 1)));
}
