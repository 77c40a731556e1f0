// Converts between paths and file: URLs.

import { Buffer } from '../../buffer.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { resolve } from '../path/posix.ts';
import { win32 } from '../path/win32.ts';
import { validateString } from '../validators.ts';
import { percentDecodeBytes, percentEncode } from './percent.ts';
import { domainToUnicode, isURL, URL } from './url.ts';

type Options = { windows?: boolean };

function fileURLOf(given: unknown, windows: boolean | undefined): URL {
  const url = typeof given === 'string' ? new URL(given) : given;
  if (!isURL(url)) throw invalidArgType('path', 'of type string or an instance of URL', url);
  if (url.protocol !== 'file:') throw nodeError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (!windows && url.hostname !== '') {
    throw nodeError(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux');
  }
  return url;
}

function invalidPath(reason: string, input: URL): Error {
  return Object.assign(nodeError(TypeError, 'ERR_INVALID_FILE_URL_PATH', `File URL path ${reason}`), { input });
}

export function fileURLToPath(given: unknown, options?: Options): string {
  const url = fileURLOf(given, options?.windows);
  if (!options?.windows) {
    if (/%2f/i.test(url.pathname)) throw invalidPath('must not include encoded / characters', url);
    return decodeURIComponent(url.pathname);
  }
  if (/%2f|%5c/i.test(url.pathname)) throw invalidPath('must not include encoded \\ or / characters', url);
  const path = decodeURIComponent(url.pathname.replaceAll('/', '\\'));
  if (url.hostname !== '') return `\\\\${domainToUnicode(url.hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw invalidPath('must be absolute', url);
  return path.slice(1);
}

export function fileURLToPathBuffer(given: unknown, options?: Options): Buffer {
  if (options?.windows) return Buffer.from(fileURLToPath(given, options));
  return Buffer.from(percentDecodeBytes(fileURLOf(given, false).pathname));
}

export function pathToFileURL(path: string, options?: Options): URL {
  validateString(path, 'path');
  let host = '';
  let absolute = options?.windows ? win32.resolve(path).replaceAll('\\', '/') : resolve(path);
  if (options?.windows) {
    const share = /^\/\/(?:\?\/UNC\/)?([^/?]+)(\/.*)$/s.exec(absolute);
    if (share !== null) [, host, absolute] = share;
    else absolute = absolute.replace(/^(?:\/\/\?)?\/?/, '/');
  }
  if ((options?.windows ? /[\\/]$/ : /\/$/).test(path) && !absolute.endsWith('/')) absolute += '/';
  return new URL(`file://${host}${absolute.replace(/[\0- "#%?[\\\]^|~]/g, percentEncode)}`);
}
