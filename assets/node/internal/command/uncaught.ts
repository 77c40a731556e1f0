// Prints an uncaught exception as the program node does.

import process from '../../process.ts';
import { hostSync } from '../host.ts';
import { inspect } from '../inspect/inspect.ts';
import { writeOutput } from '../stdio.ts';

const readModule = hostSync<[file: string], string>('process.readModule');

/** Quotes the line of the first frame that is in a file. */
function excerpt(stack: string): string {
  const longestLine = 500;
  const [, url, file, line, column] = /^ +at (?:.* \()?((?:file:\/\/)?(\/.*)):(\d+):(\d+)\)?$/m.exec(stack) ?? [];
  try {
    const text = readModule(file).split('\n')[Number(line) - 1];
    const quote = text.length > longestLine ? '' : `${text}\n${' '.repeat(Number(column) - 1)}^\n`;
    return `${url}:${line}\n${quote}`;
  } catch {
    return ''; // The code came from no file, or the file has changed since.
  }
}

/** The frames of our own modules tell the reader nothing, and outnumber the others. */
const ownFrames = /(?:\n +at (?:.* \()?node:[^\s)]*\)?)+( \{)?/g;

export function printUncaught(error: unknown): void {
  const isObject = Object(error) === error;
  const text = isObject ? inspect(error).replace(ownFrames, (_, brace) => (brace ? '\n{' : '')) : String(error);
  const advice = isObject ? '' : '(Use `node --trace-uncaught ...` to show where the exception was thrown)\n';
  writeOutput(2, `${isObject ? excerpt(text) : ''}\n${text}\n${advice}\nNode.js ${process.version}\n`);
}
