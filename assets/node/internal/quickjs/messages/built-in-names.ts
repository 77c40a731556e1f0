// The full names of the engine's functions, such as Array.prototype.map.

const names = new Map<unknown, string>();

function addMembers(holder: object, path: string): void {
  for (const key of Object.getOwnPropertyNames(holder)) {
    const { value, get } = Object.getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
    if (get) names.set(get, `get ${path}.${key}`);
    else if (typeof value === 'function' && key !== 'constructor' && !names.has(value))
      names.set(value, `${path}.${key}`);
  }
}

const holders = `Object Function Array String Number Boolean Symbol BigInt Date RegExp Promise Proxy
  Map Set WeakMap WeakSet WeakRef ArrayBuffer DataView Iterator JSON Math Reflect`;
for (const name of holders.split(/\s+/)) {
  const holder = (globalThis as unknown as Record<string, { prototype?: object }>)[name];
  names.set(holder, name);
  addMembers(holder, name);
  if (holder.prototype) addMembers(holder.prototype, `${name}.prototype`);
}
addMembers(Object.getPrototypeOf(Uint8Array.prototype), 'TypedArray.prototype');

export const nameOfBuiltIn = (value: unknown): string | undefined => names.get(value);
