/** One frame of a stack, as the engine gives it to Error.prepareStackTrace. */
export interface CallSite {
  getFileName(): string | null;
  getFunctionName(): string | null;
  getFunction(): unknown;
  getLineNumber(): number;
  getColumnNumber(): number;
  isNative(): boolean;
}
