import promises from './dns/promises.ts';

export default { ...promises, ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8, promises };
