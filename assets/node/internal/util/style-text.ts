// util.styleText.

import process from '../../process.ts';
import { invalidArgType, invalidArgValue } from '../errors.ts';
import { colors } from '../inspect/colors.ts';
import { validateBoolean, validateString } from '../validators.ts';

interface Stream {
  isTTY?: boolean;
  getColorDepth?(): number;
}

export function showsColors(stream: Stream): boolean {
  const forced = process.env.FORCE_COLOR;
  if (forced !== undefined) return ['', '1', '2', '3', 'true'].includes(forced);
  return Boolean(stream.isTTY) && (stream.getColorDepth?.() ?? 4) > 2;
}

function takesColors(stream: Stream): boolean {
  if (
    typeof stream !== 'object' ||
    stream === null ||
    !['write', 'pipe', 'getReader', 'getWriter'].some((key) => key in stream)
  ) {
    throw invalidArgType('stream', 'an instance of ReadableStream, WritableStream, or Stream', stream);
  }
  return showsColors(stream);
}

function codesOf(format: string): [on: number | string, off: number] {
  const named = colors[format];
  if (named !== undefined) return named;
  if (typeof format !== 'string' || !format.startsWith('#')) {
    const names = Object.getOwnPropertyNames(colors).map((name) => `'${name}'`);
    throw invalidArgValue('format', format, `must be one of: ${names.join(', ')}`);
  }
  if (!/^#([\da-f]{3}){1,2}$/i.test(format)) {
    throw invalidArgValue('format', format, 'must be a valid hex color (#RGB or #RRGGBB)');
  }
  const digits = format.length === 4 ? format.replace(/\w/g, '$&$&') : format;
  return [`38;2;${[1, 3, 5].map((at) => Number.parseInt(digits.slice(at, at + 2), 16)).join(';')}`, 39];
}

const intensityOff = 22;

export function styleText(
  format: string | string[],
  text: string,
  options: { validateStream?: boolean; stream?: Stream } = {},
): string {
  const { validateStream = true } = options;
  validateString(text, 'text');
  validateBoolean(validateStream, 'options.validateStream');
  const enabled = !validateStream || takesColors(options.stream ?? (process.stdout as Stream));
  let [before, styled, after] = ['', text, ''];
  for (const name of Array.isArray(format) ? format : [format]) {
    if (name === 'none') continue;
    const [on, off] = codesOf(name);
    const [open, close] = [`\x1b[${on}m`, `\x1b[${off}m`];
    // Where styled text within ends, this style resumes. Bold and dim add up, so those are first turned off.
    const resume = off === intensityOff ? close + open : open;
    styled = styled.replaceAll(close, (_, at: number, whole: string) =>
      at + close.length < whole.length ? resume : close,
    );
    before += open;
    after = close + after;
  }
  return enabled ? before + styled + after : text;
}
