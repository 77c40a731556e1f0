// This is CommonJS, though it has the words import.meta in a comment and a string.
const fs = require('fs');

fs.writeFileSync('a.mjs', 'export default import.meta.filename.slice(-5)');
import('./a.mjs').then((loaded) => console.log(loaded.default, [1.5, 'constants', 2n], module.id));
