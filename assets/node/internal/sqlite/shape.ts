// Node's SQLite classes are written in C++, which shows in how their members are laid out.

/** Descriptors for getters that each instance has as its own properties. */
export function defineGetters<Self>(getters: Record<string, (self: Self) => unknown>): PropertyDescriptorMap {
  const describe = (read: (self: Self) => unknown): PropertyDescriptor => ({
    enumerable: true,
    get(this: Self) {
      return read(this);
    },
  });
  return Object.fromEntries(Object.entries(getters).map(([name, read]) => [name, describe(read)]));
}

/** Makes the methods of classes enumerable. */
export function exposeMethods(...classes: { prototype: object }[]): void {
  for (const { prototype } of classes) {
    for (const name of Object.getOwnPropertyNames(prototype)) {
      if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
    }
  }
}
