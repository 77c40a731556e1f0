import { Buffer } from '../buffer/buffer.ts';
import { defineGlobals } from '../define.ts';
import { atob, btoa } from '../web/base64.ts';
import { TextDecoder, TextEncoder } from '../web/encoding.ts';

defineGlobals({ Buffer, TextEncoder, TextDecoder });
defineGlobals({ atob, btoa }, true);
