// V8's format for serialized values, version 15. Each value starts with a tag of one byte. Lengths and counts are
// unsigned LEB128 ("varints"), and everything else is little-endian. Objects are numbered in the order in which they
// start, so that a later mention can refer to one.

const code = (character: string): number => character.charCodeAt(0);

function codes<Name extends string>(characters: Record<Name, string>): Record<Name, number> {
  const entries = Object.entries<string>(characters).map(([name, character]) => [name, code(character)]);
  return Object.fromEntries(entries);
}

export const version = 15;
export const oldestVersion = 13;

export const tags = codes({
  version: '\xff',
  padding: '\0',
  objectCount: '?',
  hole: '-',
  undefined: '_',
  null: '0',
  true: 'T',
  false: 'F',
  int32: 'I',
  uint32: 'U',
  double: 'N',
  bigInt: 'Z',
  utf8: 'S',
  latin1: '"',
  utf16: 'c',
  reference: '^',
  object: 'o',
  objectEnd: '{',
  sparseArray: 'a',
  sparseArrayEnd: '@',
  denseArray: 'A',
  denseArrayEnd: '$',
  date: 'D',
  boxedTrue: 'y',
  boxedFalse: 'x',
  boxedNumber: 'n',
  boxedBigInt: 'z',
  boxedString: 's',
  regExp: 'R',
  map: ';',
  mapEnd: ':',
  set: "'",
  setEnd: ',',
  arrayBuffer: 'B',
  resizableArrayBuffer: '~',
  transferredArrayBuffer: 't',
  view: 'V',
  hostObject: '\\',
  error: 'r',
});

/** The parts of an error. Its class, if it is not Error, is one of `errorClasses`. */
export const errorTags = codes({ message: 'm', stack: 's', cause: 'c', end: '.' });

export const errorClasses = new Map<number, ErrorConstructor>([
  [code('E'), EvalError],
  [code('R'), RangeError],
  [code('F'), ReferenceError],
  [code('S'), SyntaxError],
  [code('T'), TypeError],
  [code('U'), URIError],
]);

export interface ViewClass {
  new (buffer: ArrayBufferLike, byteOffset: number, length?: number): ArrayBufferView;
  BYTES_PER_ELEMENT?: number;
}

export const viewClasses = new Map<number, ViewClass>([
  [code('b'), Int8Array],
  [code('B'), Uint8Array],
  [code('C'), Uint8ClampedArray],
  [code('w'), Int16Array],
  [code('W'), Uint16Array],
  [code('d'), Int32Array],
  [code('D'), Uint32Array],
  [code('h'), Float16Array],
  [code('f'), Float32Array],
  [code('F'), Float64Array],
  [code('q'), BigInt64Array],
  [code('Q'), BigUint64Array],
  [code('?'), DataView],
]);

export const viewFlags = { tracksLength: 1, isResizable: 2 };

/** The flags of a regular expression, from the lowest bit up. V8 alone has the flag l. */
export const regExpFlags = [...'gimyusldv'];

export function tagOf(classes: Map<number, { name: string }>, name: unknown): number | undefined {
  for (const [tag, type] of classes) if (type.name === name) return tag;
  return undefined;
}
