// The global `navigator` object.

import process from '../../process.ts';
import { unsupportedObject } from '../unsupported.ts';
import { checkInternalUse, internalUse } from './interface.ts';

const languages = Object.freeze(['en-US']);
const locks = unsupportedObject('navigator.locks');

export class Navigator {
  constructor(token: unknown) {
    checkInternalUse(token);
  }

  get hardwareConcurrency(): number {
    return (process.getBuiltinModule('os') as { availableParallelism(): number }).availableParallelism();
  }

  get locks(): object {
    return locks;
  }

  get language(): string {
    return languages[0];
  }

  get languages(): readonly string[] {
    return languages;
  }

  get userAgent(): string {
    return `Node.js/${Number.parseInt(process.versions.node, 10)}`;
  }

  get platform(): string {
    return 'Linux x86_64';
  }
}

export const navigator = new Navigator(internalUse);
