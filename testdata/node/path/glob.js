const { matchesGlob } = require('node:path');

const paths = ['a.js', 'b.ts', '.env', 'src/a.js', 'src/lib/b.test.ts', 'src/.hidden/c.js', 'src', 'src/', '/abs/a.js', 'f2', 'ab'];
const patterns = ['*', '*.js', '**', '**/*.js', 'src/**', 'src/*', '*.{js,ts}', '.*', '?.ts', '[a-c].*', '[!a].*', '/abs/*'];
patterns.push('**/*.test.*', '+(a|b)', '@(a|b).js', '!(a).*', 'f{1..3}', 'f[[:digit:]]', 'src/**/.hidden/*', 'src', '*/');
for (const pattern of patterns) console.log(pattern, paths.filter((path) => matchesGlob(path, pattern)).join(' '));
