// The type PropertyDescriptor shows that this is TypeScript's older kind of decorator.
function doubled(_target: object, key: string, descriptor: PropertyDescriptor) {
  const method = descriptor.value;
  descriptor.value = (n: number) => `${key} ${method(n) * 2}`;
}

class Counter {
  @doubled
  next(n: number) {
    return n + 1;
  }
}

console.log(new Counter().next(1));
