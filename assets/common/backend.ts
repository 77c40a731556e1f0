/** What a backend lends to the code that both backends run. */
export interface Backend {
  /** Calls a Go function with a JSON array, and resolves to JSON. */
  call(name: string, args: string): Promise<string>;
  /** Reports the JSON of the script's value. */
  sendValue(json: string): void;
  /** Writes to stdout. */
  print(text: string): void;
  inspect(value: unknown, options?: object): string;
  /** Loads a built-in module. */
  require(name: string): unknown;
}
