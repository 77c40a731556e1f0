/** A timer's place in the queue. */
export interface Scheduled {
  /** Decides the order. */
  rank: number;
  /** Breaks ties in the order of scheduling. */
  sequence: number;
  /** The earliest time to run. */
  due: number;
  /** Its position in the heap, or -1. */
  index: number;
  run(): void;
}

const heap: Scheduled[] = [];

const precedes = (a: Scheduled, b: Scheduled): boolean =>
  a.rank < b.rank || (a.rank === b.rank && a.sequence < b.sequence);

function settle(entry: Scheduled, from: number): void {
  let at = from;
  const moveHere = (other: number): void => {
    heap[at] = heap[other];
    heap[at].index = at;
    at = other;
  };
  while (at > 0 && precedes(entry, heap[(at - 1) >> 1])) moveHere((at - 1) >> 1);
  for (let child = 2 * at + 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
    if (!precedes(heap[child], entry)) break;
    moveHere(child);
  }
  heap[at] = entry;
  entry.index = at;
}

export function enqueue(entry: Scheduled): void {
  settle(entry, heap.push(entry) - 1);
}

export function dequeue(entry: Scheduled): void {
  if (entry.index < 0) return;
  const last = heap.pop() as Scheduled;
  if (last !== entry) settle(last, entry.index);
  entry.index = -1;
}

export const firstTimer = (): Scheduled | undefined => heap[0];
