export class PermissionDenied extends Error {
  override name = 'PermissionDenied';
}

/** Gives an error the frames of the place where the script made the call that has now failed. */
export function thrownAt(site: Error, error: Error): Error {
  const frames = (site.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line));
  error.stack = [`${error.name}: ${error.message}`, ...frames].join('\n');
  return error;
}
