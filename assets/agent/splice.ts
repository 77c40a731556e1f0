import type { Duplex } from 'node:stream';

/** Joins two connections. Each side's end reaches the other, and so does its loss. */
export function splice(first: Duplex, second: Duplex): void {
  forward(first, second);
  forward(second, first);
}

function forward(from: Duplex, to: Duplex): void {
  const lost = (): void => {
    if (from.readableEnded) to.end(() => to.destroy());
    else to.destroy();
  };
  from.on('error', () => {}).once('close', lost);
  from.pipe(to);
  if (from.destroyed) lost();
}
