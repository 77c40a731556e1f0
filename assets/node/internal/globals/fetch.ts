import { defineGlobals } from '../define.ts';
import { fetch } from '../fetch/fetch.ts';
import { FormData } from '../fetch/form-data.ts';
import { Headers } from '../fetch/headers.ts';
import { Request } from '../fetch/request.ts';
import { Response } from '../fetch/response.ts';

defineGlobals({ FormData, Headers, Request, Response });
defineGlobals({ fetch }, true);
