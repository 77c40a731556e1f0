/** Adds methods or accessors as the language does: configurable, and not enumerable. */
export function defineMethods(target: object, methods: object): void {
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(methods))) {
    Object.defineProperty(target, name, { ...descriptor, enumerable: false });
  }
}
