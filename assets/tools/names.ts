// The rules of bridge/internal/names, for the names that can be checked before a call is made.

function fold(name: string): string {
  return name.replace(/[^a-z0-9\u0080-\uffff]/gi, '').toLowerCase();
}

/** The exact match, or else all that match without regard to case and punctuation. */
export function match(names: string[], wanted: string): string[] {
  if (names.includes(wanted)) return [wanted];
  const folded = fold(wanted);
  return names.filter((name) => fold(name) === folded);
}

export function list(names: string[]): string {
  const most = 50;
  const shown = names.slice(0, most).join(', ') || 'none';
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
