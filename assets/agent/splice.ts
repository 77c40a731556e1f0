import type { Duplex } from 'node:stream';

/**
 * Joins two connections. Each side's end reaches the other, and so does its loss. If the second is lost,
 * `takeOver` may close the first in its own way, and then returns true.
 */
export function splice(first: Duplex, second: Duplex, takeOver?: () => boolean): void {
  forward(first, second);
  forward(second, first, takeOver);
}

function forward(from: Duplex, to: Duplex, takeOver?: () => boolean): void {
  const lost = (): void => {
    if (from.readableEnded) to.end(() => to.destroy());
    else if (!takeOver?.()) to.destroy();
  };
  from.on('error', () => {}).once('close', lost);
  from.pipe(to);
  if (from.destroyed) lost();
}
