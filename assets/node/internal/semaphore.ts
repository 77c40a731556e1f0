// Node queues asynchronous work for a pool of four threads, so a script may start any amount of it at once.
// Work that holds memory on the host waits here in the same way.

interface Waiter {
  start(): void;
  next?: Waiter;
}

/** Admits a fixed number of holders at a time, in the order in which they asked. */
export class Semaphore {
  #free: number;
  #first: Waiter | undefined;
  #last: Waiter | undefined;

  constructor(places: number) {
    this.#free = places;
  }

  /** Takes a place and returns nothing, or returns a promise of one if all are taken. */
  acquire(): Promise<void> | undefined {
    if (this.#free > 0) {
      this.#free--;
      return undefined;
    }
    return new Promise((start) => {
      const waiter = { start };
      if (this.#last) this.#last.next = waiter;
      else this.#first = waiter;
      this.#last = waiter;
    });
  }

  release(): void {
    const waiter = this.#first;
    this.#first = waiter?.next;
    if (!this.#first) this.#last = undefined;
    if (waiter) waiter.start();
    else this.#free++;
  }
}
