// Scripts make the same formatter over and over, often in a loop with a fresh options object each time.

const cacheSize = 200;

/** A text that is the same for arguments that mean the same, unless they are too unusual to tell. */
function cacheKey(locales: unknown, options: unknown): string | undefined {
  let key: string;
  if (locales === undefined) key = '';
  else if (typeof locales === 'string') key = `=${locales}`;
  else if (Array.isArray(locales) && locales.every((item) => typeof item === 'string')) key = JSON.stringify(locales);
  else return undefined;
  if (options === undefined) return key;
  if (options === null || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
  for (const name in options) {
    const value = (options as Record<string, unknown>)[name];
    const type = typeof value;
    if (type === 'string') key += `\0${name}"${value}`;
    else if (type === 'number' || type === 'boolean') key += `\0${name}=${value}`;
    else if (value !== undefined) return undefined;
  }
  return key;
}

/** Remembers what `create` made. The context is whatever else that depends on. */
export function cached<T>(create: (locales: unknown, options: unknown) => T) {
  const cache = new Map<string, T>();
  return (locales: unknown, options: unknown, context = ''): T => {
    const key = cacheKey(locales, options);
    if (key === undefined) return create(locales, options);
    const fullKey = `${context}\0${key}`;
    let value = cache.get(fullKey);
    if (value === undefined) {
      value = create(locales, options);
      if (cache.size >= cacheSize) cache.clear();
      cache.set(fullKey, value);
    }
    return value;
  };
}
