import { natives } from './natives.ts';

/** Milliseconds since the job began. It is bound directly because the event loop, which host.ts needs, needs it. */
export const now = natives.bind('process.now', false) as () => number;
