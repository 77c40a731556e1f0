// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import promises from './dns/promises.ts';

export default { ...promises, ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8, promises };
