interface Process {
  emitWarning(warning: Error | string): void;
  stdout: unknown;
  stderr: unknown;
  env: Record<string, string | undefined>;
}

/**
 * `process` is itself built on events and streams, so those modules get it from the global object when they need it,
 * instead of importing it.
 */
export function currentProcess(): Process {
  return (globalThis as unknown as { process: Process }).process;
}
