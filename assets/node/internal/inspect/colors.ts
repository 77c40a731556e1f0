// The terminal colours and styles of util.inspect.

export type Stylize = (text: string, style: string) => string;

type Codes = [on: number, off: number];

export const colors: Record<string, Codes | undefined> = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
});

const hues = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
const brightHues = ['gray', ...hues.slice(1).map((hue) => `${hue}Bright`)];
const background = (hue: string): string => `bg${hue[0].toUpperCase()}${hue.slice(1)}`;

function addSeries(names: string[], first: number, off: number): void {
  for (const [i, name] of names.entries()) colors[name] = [first + i, off];
}

addSeries(hues, 30, 39);
addSeries(hues.map(background), 40, 49);
colors.framed = [51, 54];
colors.overlined = [53, 55];
addSeries(brightHues, 90, 39);
addSeries(brightHues.map(background), 100, 49);

const aliases = {
  grey: 'gray',
  blackBright: 'gray',
  bgGrey: 'bgGray',
  bgBlackBright: 'bgGray',
  faint: 'dim',
  crossedout: 'strikethrough',
  strikeThrough: 'strikethrough',
  crossedOut: 'strikethrough',
  conceal: 'hidden',
  swapColors: 'inverse',
  swapcolors: 'inverse',
  doubleUnderline: 'doubleunderline',
};

for (const [alias, name] of Object.entries(aliases)) {
  Object.defineProperty(colors, alias, {
    get: () => colors[name],
    set: (codes: Codes) => {
      colors[name] = codes;
    },
    configurable: true,
  });
}

export const styles: Record<string, string | undefined> = Object.assign(Object.create(null), {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
  module: 'underline',
});

export const plain: Stylize = (text) => text;

export const colored: Stylize = (text, style) => {
  const codes = colors[styles[style] ?? ''];
  return codes === undefined ? text : `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m`;
};

export const withoutColors = (text: string): string => text.replace(/\x1b\[\d\d?m/g, '');
