// The source text of a failed assert.ok(...), for its message.

import { hostSync } from '../host.ts';
import { callSites } from '../util/call-sites.ts';

const readModule = hostSync<[file: string], string>('process.readModule');

const token = /\/\/.*|\/\*.*?\*\/|(["'`])(?:\\.|(?!\1).)*\1|(?<=[(,=!&|?:]\s*)\/(?:\\.|\[(?:\\.|[^\]])*\]|[^/])+\/|./g;

/** The call that starts at `start`, or the rest of the line if it goes on to the next. */
function callAt(line: string, start: number): string {
  let depth = 0;
  for (const { 0: text, index } of line.slice(start).matchAll(token)) {
    if (text === '(') depth++;
    else if (text === ')' && --depth === 0) return line.slice(start, start + index + 1);
  }
  return line.slice(start);
}

/** The engine places a call somewhere within it, so take the call there that looks most like an assertion. */
function callAround(line: string, column: number): string | undefined {
  const calls = Array.from(line.matchAll(/[\w$]+(?:\??\.[\w$]+|\[[^\]]*\])*(?=\s*\()/g), ({ 0: callee, index }) => ({
    isAssertion: /^(?:assert\w*|ok|strict)$|\bok\b|\.(?:assert|strict)$/.test(callee),
    index,
    text: callAt(line, index),
  }));
  const around = calls.filter(({ index, text }) => index <= column && column <= index + text.length);
  return (around.findLast((call) => call.isAssertion) ?? calls.find((call) => call.isAssertion) ?? around[0])?.text;
}

function sourceLines(scriptName: string): string[] {
  try {
    return readModule(scriptName.replace(/^file:\/\//, '')).split(/\r?\n/);
  } catch {
    return []; // Evaluated code has no file.
  }
}

/** The text of the call of `callee` that is now running, if its source can be read. */
export function callText(callee: unknown): string | undefined {
  const [site] = callSites(1, callee);
  const line = site && sourceLines(site.scriptName)[site.lineNumber - 1];
  return line === undefined ? undefined : callAround(line, site.columnNumber - 1);
}
