import { natives } from './natives.ts';

/**
 * Returns the milliseconds since the job began. It does not use host.ts, which imports the event loop and so this file.
 */
export const now = natives.bind('process.now', false) as () => number;
