// The host functions that work on the engine's own values, unlike ops, which take and return plain data. The host
// passes them in a global variable, which this file deletes.

export type ModuleWrapper = (
  exports: unknown,
  require: unknown,
  module: unknown,
  filename: string,
  dirname: string,
) => void;

interface Natives {
  /** What the host and this layer must agree on. Only the host defines these values. */
  constants: {
    wrapperStart: string;
    modules: { prefixed: string[]; legacy: string[] };
    encodingNames: string[];
    flushModes: string[];
    httpMethods: string[];
    urlParts: string[];
  };
  /** Returns the op of that name as a function. Use hostSync and hostAsync instead. */
  bind(name: string, asynchronous: boolean): unknown;
  /**
   * The engine's own class of an object, which no prototype or toStringTag can fake: 'Object', 'Array',
   * 'Error', 'Number', 'String', 'Boolean', 'Symbol', 'BigInt', 'Arguments', 'Date', 'Module', 'Function',
   * 'GeneratorFunction', 'AsyncFunction', 'AsyncGeneratorFunction', 'Generator', 'AsyncGenerator', 'RegExp',
   * 'ArrayBuffer', 'SharedArrayBuffer', the name of each typed array, 'DataView', 'Map', 'Set', 'WeakMap',
   * 'WeakSet', 'WeakRef', 'Map Iterator', 'Set Iterator', 'Array Iterator', 'Promise', 'Proxy'.
   * It is '' for a primitive.
   */
  classOf(this: void, value: unknown): string;
  // The next ones run within the engine, and return undefined for all but their plain cases. A part of some bytes must
  // not be empty, and its end may lie beyond them.
  viewOfBytes<View extends object>(
    this: void,
    bytes: Uint8Array,
    start: number,
    end: number,
    prototype: View,
  ): View | undefined;
  readASCII(this: void, bytes: Uint8Array, start: number, end: number): string | undefined;
  /** Writes as much as fits, and returns how much that was. */
  writeASCII(this: void, bytes: Uint8Array, start: number, end: number, text: string): number | undefined;
  measureASCII(this: void, text: string): number | undefined;
  encodeASCII(this: void, text: string): Uint8Array<ArrayBuffer> | undefined;
  compareShortBytes(this: void, a: Uint8Array, b: Uint8Array): -1 | 0 | 1 | undefined;
  findShortBytes(this: void, haystack: Uint8Array, needle: Uint8Array, from: number): number | undefined;
  /** Orders texts by the ranks of their characters, which start at 1. In a tie, small letters come first. */
  compareByRanks(this: void, a: string, b: string, ranks: Uint8Array): number | undefined;
  /** The state (0 pending, 1 fulfilled, 2 rejected) and the result of a promise. */
  promiseDetails(this: void, promise: Promise<unknown>): [state: 0 | 1 | 2, result: unknown];
  /** The target and the handler of a proxy, both null once it is revoked. */
  proxyDetails(this: void, proxy: object): [target: object | null, handler: object | null];
  /** What a Map or Set iterator has still to give, without advancing it. Pairs are arrays. */
  previewEntries(this: void, iterator: object): [entries: unknown[], arePairs: boolean];
  /** Lists the keys of an object, leaving out the indices of a dense or typed array. */
  withoutItems<Keys>(list: (object: object) => Keys, object: object): Keys;
  /** Lets an arrow function or a method be called with `new`. */
  allowNew(callable: unknown): void;
  /** While on, the handlers of promises and the `then` of thenables are passed through Hooks.bindReaction. */
  interceptReactions(on: boolean): void;
  /**
   * The function that called `above`, or one so many callers further out. It is null if that
   * function is at a throw statement, and undefined if there is none.
   */
  activeFunction(above: unknown, further: number): unknown;
  /** The first arguments of that function, if it is built into the engine. */
  activeArguments(above: unknown, further: number): unknown[] | undefined;
  /** What that function is doing, if it is written in JavaScript: a Step of quickjs/messages/expressions.ts. */
  activeStep(above: unknown, further: number): unknown[];
  /** The prototype or the class that a private method belongs to. */
  homeObject(method: unknown): object | undefined;
  /** Finds the first syntax error in a JSON text. The problem is '' for an unexpected character or end. */
  findJSONError(text: string): [problem: string, position: number, line: number, column: number] | undefined;
  /** Whether a text is among the constants of the engine's build. */
  hasText(this: void, text: string): boolean;
  /** The last successful match of any regular expression. All three are 0 if there has been none. */
  lastMatch(): [pattern: RegExp, input: string, index: number] | [0, 0, 0];
  /** The text of the file that is being parsed, if one is. */
  textBeingCompiled(): string | undefined;
  /** How the module of that name was last imported. */
  importOf(name: string): [specifier: string, isCommonJS: boolean] | undefined;
  /** Frees the objects that only cycles keep alive. */
  collectGarbage(): void;
  /** Runs promise jobs until none is left or one throws. */
  runMicrotasks(): void;
  /** Waits for ops to complete, and returns the id, the failure and the value of each, in a row. */
  poll(milliseconds: number): unknown[];
  /** Returns "node:" and a name, or a real path. The last two are lists for `require`, joined by NUL. */
  resolve(specifier: string, parent: string, isImport: boolean, endings?: string, folders?: string): string;
  loadCommonJS(file: string): ModuleWrapper | 'json' | 'module';
  /** Evaluates an ES module, whose namespace goes to `deliver` in modules/interop.ts. */
  importNow(file: string, withESModuleMark?: boolean): Promise<void>;
  /** Evaluates a text as the ES module of that name. */
  evaluateModule(name: string, text: string): Promise<void>;
  /** Throws if a file does not parse as an ES module. */
  checkModule(file: string): void;
  compileMain(): void;
  evaluateMain(): Promise<void> | ModuleWrapper;
  loadPrelude(): () => unknown;
  newRealm(): [realm: number, global: Record<PropertyKey, unknown>];
  /** Makes an object, usually a proxy, the one that holds the realm's global variables. */
  setGlobal(realm: number, global: object): void;
  /** Realm 0 is the main one. A timeout of 0 is none, and a negative one only parses. */
  evaluate(realm: number, code: string, filename: string, timeout: number): unknown;
}

const holder = globalThis as { __natives?: Natives };
export const natives = holder.__natives as Natives;
delete holder.__natives;
