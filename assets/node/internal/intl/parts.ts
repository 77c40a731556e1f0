// The pieces of formatted text that formatToParts gives.

export interface Part {
  type: string;
  value: string;
  source?: string;
  unit?: string;
}

export function joinParts(parts: readonly Part[]): string {
  let text = '';
  for (const part of parts) text += part.value;
  return text;
}

/** Appends a part, and joins it to the last one if both are literals. */
export function pushPart(parts: Part[], part: Part): void {
  if (part.value === '') return;
  const last = parts[parts.length - 1];
  if (part.type === 'literal' && last?.type === 'literal' && last.source === part.source && last.unit === part.unit) {
    parts[parts.length - 1] = { ...last, value: last.value + part.value };
  } else {
    parts.push(part);
  }
}
