import { defineGlobals } from '../define.ts';
import { unsupportedFunction } from '../unsupported.ts';

defineGlobals({ URLPattern: unsupportedFunction('URLPattern') });
