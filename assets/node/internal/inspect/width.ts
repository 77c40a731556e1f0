// How much room text takes in a terminal.

import { hostSync } from '../host.ts';

const measure = hostSync<[text: string], number>('text.width');

// These are the forms of ECMA-48 and ECMA-35. Node's own pattern leaves a piece of some rare sequences behind.
/** A command to the terminal's program, such as a hyperlink or a title. Terminals also let BEL end one. */
const systemCommand = /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)/;
/** A control sequence, such as a colour, has parameter bytes, intermediate bytes and a final byte. */
const controlSequence = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/;
const shortSequence = /\x1b[ -/]*[0-~]/;
const escapeSequence = new RegExp(`${systemCommand.source}|${controlSequence.source}|${shortSequence.source}`, 'g');
const beyondPrintableASCII = /[^ -~]/;

export const stripEscapes = (text: string): string => text.replace(escapeSequence, '');

/** The number of columns that text fills: two for wide characters and emoji, none for marks and escapes. */
export function stringWidth(text: string): number {
  return beyondPrintableASCII.test(text) ? measure(stripEscapes(text)) : text.length;
}
