import webStreams from '../../stream/web.ts';
import { defineGlobals } from '../define.ts';
import { Blob, File } from '../web/blob.ts';

defineGlobals({ ...webStreams, Blob, File });
