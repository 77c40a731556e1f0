// How much room text takes in a terminal.

import { hostSync } from '../host.ts';

const measure = hostSync<[text: string], number>('text.width');

const introducer = /[\x1b\x9b][[\]()#;?]*/;
/** A string sequence, such as a hyperlink, runs up to its terminator. */
const stringSequence = /(?:(?:;[-\w/#&.:=?%@~]+)*|[a-zA-Z\d]+(?:;[-\w/#&.:=?%@~]*)*)(?:\x07|\x1b\\|\x9c)/;
/** A control sequence runs up to its final byte. */
const controlSequence = /(?:\d{1,4}(?:[;:]\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]/;
const escapeSequence = new RegExp(`${introducer.source}(?:${stringSequence.source}|${controlSequence.source})`, 'g');
const beyondPrintableASCII = /[^ -~]/;

export const stripEscapes = (text: string): string => text.replace(escapeSequence, '');

/** The number of columns that text fills: two for wide characters and emoji, none for marks and escapes. */
export function stringWidth(text: string): number {
  return beyondPrintableASCII.test(text) ? measure(stripEscapes(text)) : text.length;
}
