import { URL, URLSearchParams } from '../../url.ts';
import { defineGlobals } from '../define.ts';

defineGlobals({ URL, URLSearchParams });
