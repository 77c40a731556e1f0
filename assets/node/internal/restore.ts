// A stateful session's heap can be rolled back, forked or put to sleep. It then goes on with a new host, which has
// none of the objects that the heap names by number.

/** A module that keeps something of the host's. */
interface Keeper {
  /** Forgets what it knew of the old host. It runs before any code of the next cell. */
  forget(): void;
  /** Reports whether the script would miss something that is no handle of the host's. */
  isInUse?(): boolean;
}

const keepers: Keeper[] = [];

export function onRestore(keeper: Keeper): void {
  keepers.push(keeper);
}

export function announceRestore(): void {
  for (const keeper of keepers) keeper.forget();
}

export const isAnyInUse = (): boolean => keepers.some((keeper) => keeper.isInUse?.());
