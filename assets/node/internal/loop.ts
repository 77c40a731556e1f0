// The event loop, with Node's phases: timers, completed host work, immediates. After each callback
// come the ticks, then the promise jobs, then the rejections that nobody has handled.

import { now } from './clock.ts';
import { bindTask, type Context, context, enterContext } from './context.ts';
import { natives } from './natives.ts';
import { dequeue, enqueue, firstTimer, type Scheduled } from './timer-queue.ts';

type Task = () => void;
type Completion = (failed: boolean, value: unknown) => void;

/** The handlers of uncaught errors. They are set later, since `process` is built on this module. */
export const handlers = {} as {
  uncaught(error: unknown, origin: 'uncaughtException' | 'unhandledRejection'): void;
  unhandled(reason: unknown, promise: object): void;
  handledLate(promise: object): void;
};

let ticks: Task[] = [];
let immediates: Task[] = [];
let finishedWork: Task[] = [];
let rejections = new Map<object, { reason: unknown; context: Context }>();
const completions = new Map<number, Completion>();
const unreferenced = new Set<number>();
/** Counts the timers and immediates that keep the script alive. */
const holds = { Timeout: 0, Immediate: 0 };
let turnStart = 0;
let sequence = 0;
let isPaused = false;

/** When the loop started and ended, or -1, and how long it has waited for work. All are in milliseconds. */
export const loopTimes = { start: -1, exit: -1, idle: 0 };

const inContext = (task: Task): Task => (context === undefined ? task : bindTask(task));

export function nextTick<Args extends unknown[]>(callback: (...args: Args) => void, ...args: Args): void {
  ticks.push(inContext(args.length === 0 ? (callback as Task) : () => callback(...args)));
}

export function queueImmediate(task: Task): void {
  immediates.push(inContext(task));
}

/** Runs a task among the host's completions of the next turn, for work that needs no waiting. */
export function queueCompletion(task: Task): void {
  finishedWork.push(inContext(task));
}

export type HoldKind = keyof typeof holds;

export function holdLoop(kind: HoldKind, change: 1 | -1): void {
  holds[kind] += change;
}

/**
 * Code runs about ten times slower here than in V8. So that this does not reorder timers that Node
 * would have set within the same millisecond, up to this much of a turn does not count for their order.
 */
const forgivenDelay = 4;

export function schedule(entry: Scheduled, delay: number): void {
  const time = now();
  dequeue(entry);
  entry.due = time + delay;
  entry.rank = Math.max(turnStart, time - forgivenDelay) + delay;
  entry.sequence = sequence++;
  enqueue(entry);
}

export function onCompletion(id: number, completion: Completion): void {
  completions.set(id, completion);
}

export function keepAlive(id: number, referenced: boolean): void {
  if (referenced) unreferenced.delete(id);
  else if (completions.has(id)) unreferenced.add(id);
}

/** Treats an error as an uncaught exception. It returns if the script has a handler for those. */
export function reportUncaught(error: unknown): void {
  handlers.uncaught(error, 'uncaughtException');
}

export function onRejection(promise: object, reason: unknown, handled: boolean): void {
  if (!handled) rejections.set(promise, { reason, context });
  else if (!rejections.delete(promise)) handlers.handledLate(promise);
}

export function attempt(task: Task): void {
  try {
    task();
  } catch (error) {
    reportUncaught(error);
  }
  if (context !== undefined) enterContext(undefined);
}

export function runMicrotasks(): void {
  for (let finished = false; !finished; ) {
    attempt(() => {
      natives.runMicrotasks();
      finished = true;
    });
  }
}

export function drain(): void {
  do {
    while (ticks.length > 0) {
      const batch = ticks;
      ticks = [];
      for (let i = 0; i < batch.length; i++) attempt(batch[i]);
    }
    runMicrotasks();
    if (ticks.length === 0 && rejections.size > 0) {
      const unhandled = rejections;
      rejections = new Map();
      for (const [promise, rejection] of unhandled) {
        enterContext(rejection.context);
        attempt(() => handlers.unhandled(rejection.reason, promise));
      }
      runMicrotasks();
    }
  } while (ticks.length > 0 || rejections.size > 0);
}

function runTask(task: Task): void {
  attempt(task);
  drain();
}

function runTimers(): void {
  if (firstTimer() === undefined) return;
  const scheduledBefore = sequence;
  for (let timer = firstTimer(); timer !== undefined && timer.sequence < scheduledBefore; timer = firstTimer()) {
    turnStart = now();
    if (timer.due > turnStart) return;
    dequeue(timer);
    runTask(timer.run);
  }
}

function poll(wait: number): unknown[] {
  if (!(wait > 0)) return natives.poll(0);
  const start = now();
  const done = natives.poll(wait);
  loopTimes.idle += now() - start;
  return done;
}

function runCompletions(wait: number): void {
  const finished = finishedWork;
  finishedWork = [];
  const done = poll(finished.length > 0 ? 0 : wait);
  if (done.length + finished.length > 0) turnStart = now();
  for (const task of finished) runTask(task);
  for (let i = 0; i < done.length; i += 3) {
    const id = done[i] as number;
    const completion = completions.get(id);
    completions.delete(id);
    unreferenced.delete(id);
    runTask(() => completion?.(done[i + 1] as boolean, done[i + 2]));
  }
}

function runImmediates(): void {
  const batch = immediates;
  immediates = [];
  for (const task of batch) runTask(task);
}

function timeToNextTimer(): number {
  return (firstTimer()?.due ?? Number.POSITIVE_INFINITY) - now();
}

export const isAlive = (): boolean =>
  !isPaused && (holds.Timeout + holds.Immediate > 0 || finishedWork.length > 0 || completions.size > unreferenced.size);

/** Makes the loop return at the end of a cell, whatever is pending. */
export function pauseLoop(paused: boolean): void {
  isPaused = paused;
}

export const hasHostWork = (): boolean => completions.size > unreferenced.size;

/** Fails all that waits for a host which is gone. */
export function abandonHostWork(makeError: () => Error): void {
  const abandoned = [...completions.values()];
  completions.clear();
  unreferenced.clear();
  for (const completion of abandoned) runTask(() => completion(true, makeError()));
}

/**
 * Lists what keeps the script alive, by Node's names. It returns undefined while the host has work, whose kind is not
 * known here.
 */
export function activeResources(): string[] | undefined {
  if (completions.size > unreferenced.size) return undefined;
  const counts = { FSReqCallback: finishedWork.length, ...holds };
  return Object.entries(counts).flatMap(([name, count]) => Array<string>(count).fill(name));
}

/** The phase in which the loop starts. Node evaluates an ES module in the phase of I/O completions. */
export type Phase = 'timers' | 'completions';

export function runLoop(first: Phase): void {
  if (loopTimes.start < 0) loopTimes.start = now();
  if (first === 'completions') runImmediates();
  // Starting Node's loop takes over a millisecond, so setTimeout(0) comes before setImmediate.
  if (finishedWork.length > 0 || (first === 'timers' && immediates.length > 0))
    while (timeToNextTimer() > 0 && timeToNextTimer() <= 1);
  while (isAlive()) {
    runTimers();
    if (!isAlive()) break;
    runCompletions(immediates.length > 0 ? 0 : timeToNextTimer());
    runImmediates();
  }
}
