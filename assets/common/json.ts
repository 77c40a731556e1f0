// JSON to and from the host that keeps every digit of an integer. See internal/exactjson.

/** Either a string that stands for a BigInt, or the members that hold such strings. */
type Places = true | { [key: string]: Places };

/** A parsed value whose large integers are still strings. */
export interface Exact {
  value: unknown;
  bigints?: Places;
}

export function restore({ value, bigints }: Exact): unknown {
  if (bigints === undefined) return value;
  if (bigints === true) return BigInt(value as string);
  const members = value as Record<string, unknown>;
  for (const key of Object.keys(bigints)) members[key] = restore({ value: members[key], bigints: bigints[key] });
  return value;
}

/** Like JSON.stringify, but writes a BigInt as a number. `check` sees every other value, and may throw. */
export function stringify(value: unknown, check?: (key: string, value: unknown) => void): string {
  if (check === undefined) {
    try {
      return JSON.stringify(value);
    } catch {
      // It may have met a BigInt. Any other error is thrown again below.
    }
  }
  // Older versions of Node lack JSON.rawJSON, so each BigInt goes as a string with a mark to find it by.
  let mark: string | undefined;
  const json = JSON.stringify(value, function (this: Record<string, unknown>, key, converted: unknown) {
    // Code mode may have given BigInt a toJSON.
    const member = typeof converted === 'object' && typeof this[key] === 'bigint' ? this[key] : converted;
    if (typeof member !== 'bigint') {
      check?.(key, member);
      return member;
    }
    mark ??= `bigint${Math.floor(Math.random() * 2 ** 52)}:`;
    return mark + member;
  });
  return mark === undefined ? json : json.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
