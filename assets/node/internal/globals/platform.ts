import { interfaces, performance } from '../../perf_hooks.ts';
import { defineGlobals } from '../define.ts';
import { structuredClone } from '../web/clone.ts';
import { DOMException } from '../web/dom-exception.ts';
import { BroadcastChannel, MessageChannel, MessageEvent, MessagePort } from '../web/messaging.ts';
import { Navigator, navigator } from '../web/navigator.ts';

defineGlobals({ ...interfaces, DOMException, BroadcastChannel, MessageChannel, MessageEvent, MessagePort, Navigator });
defineGlobals({ structuredClone, performance, navigator }, true);
