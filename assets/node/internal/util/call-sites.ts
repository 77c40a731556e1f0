// Finds the callers of the running function.

export interface CallSite {
  functionName: string;
  scriptName: string;
  lineNumber: number;
  columnNumber: number;
}

interface StackCapture {
  captureStackTrace(holder: object, above?: unknown): void;
  stackTraceLimit: number;
  prepareStackTrace: unknown;
}

const capture = Error as unknown as StackCapture;

/** Gives `holder` a stack that starts at the caller of `above`. */
export function captureStack(holder: object, above: unknown): void {
  capture.captureStackTrace(holder, above);
}

/** The innermost frames outside `above`, whatever a script has done to the format and length of stacks. */
export function callSites(count: number, above: unknown): CallSite[] {
  const { stackTraceLimit, prepareStackTrace } = capture;
  const holder = { stack: '' };
  let stack: string;
  try {
    Object.assign(capture, { stackTraceLimit: count, prepareStackTrace: undefined });
    captureStack(holder, above);
    stack = holder.stack;
  } finally {
    Object.assign(capture, { stackTraceLimit, prepareStackTrace });
  }
  return Array.from(stack.matchAll(/^ +at (?:(.*?) \()?(.*?):(\d+):(\d+)\)?$/gm), (frame) => ({
    functionName: (frame[1] ?? '').replace(/^(?:new |async )?(?:.*\.)?(?:<anonymous>)?/, ''),
    scriptName: frame[2],
    lineNumber: Number(frame[3]),
    columnNumber: Number(frame[4]),
  }));
}
