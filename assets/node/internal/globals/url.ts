import { URL, URLSearchParams } from '../../url.ts';
import { defineGlobals } from '../define.ts';
import { URLPattern } from '../url/pattern/url-pattern.ts';

defineGlobals({ URL, URLPattern, URLSearchParams });
