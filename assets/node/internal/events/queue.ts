/** A first-in, first-out queue. The engine's `Array.prototype.shift` moves every element, which this avoids. */
export class Queue<T> {
  length = 0;
  #items: (T | undefined)[] = [];
  #head = 0;

  get first(): T {
    return this.#items[this.#head] as T;
  }

  set first(item: T) {
    this.#items[this.#head] = item;
  }

  push(item: T): void {
    this.#items.push(item);
    this.length++;
  }

  unshift(item: T): void {
    if (this.#head > 0) this.#items[--this.#head] = item;
    else this.#items.unshift(item);
    this.length++;
  }

  /** The queue must not be empty. */
  shift(): T {
    const items = this.#items;
    const item = items[this.#head] as T;
    items[this.#head++] = undefined;
    if (--this.length === 0 || (this.#head > 1024 && this.#head > this.length)) {
      this.#items = this.length === 0 ? [] : items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }

  toArray(): T[] {
    return this.#items.slice(this.#head) as T[];
  }

  /** Empties the queue and returns what it held. */
  takeAll(): T[] {
    const all = this.toArray();
    this.#items = [];
    this.#head = 0;
    this.length = 0;
    return all;
  }

  [Symbol.iterator](): Iterator<T> {
    return this.toArray()[Symbol.iterator]();
  }
}
