import { builtinModules } from 'node:module';
for (const name of builtinModules.filter((name) => name !== 'node:quic').sort()) console.log(name, typeof (await import(name)).default !== 'undefined');
