import { defineGlobals } from '../define.ts';
import { CloseEvent } from '../websocket/events.ts';
import { WebSocket } from '../websocket/websocket.ts';

defineGlobals({ CloseEvent, WebSocket });
