import { defineGlobals } from '../define.ts';
import { AbortController, AbortSignal } from '../web/abort.ts';
import { CustomEvent, Event, EventTarget } from '../web/event-target.ts';

defineGlobals({ AbortController, AbortSignal, CustomEvent, Event, EventTarget });
