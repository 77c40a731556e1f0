// Work that is bound by WebAssembly. It prints the best time of each workload, in milliseconds.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import { instance } from '@viz-js/viz';
import { argon2id, bcrypt, blake3, sha256, sha3 } from 'hash-wasm';
import initSqlJs from 'sql.js';
import { get_encoding } from 'tiktoken';
import xxhash from 'xxhash-wasm';

await initWasm(fs.readFileSync(createRequire(import.meta.url).resolve('@resvg/resvg-wasm/index_bg.wasm')));
const database = new (await initSqlJs()).Database();
const [encoding, viz, { h64Raw }] = [get_encoding('cl100k_base'), await instance(), await xxhash()];

const list = (length, item) => Array.from({ length }, (_, i) => item(i)).join(' ');
const data = Buffer.alloc(1 << 19, 'abcdefg');
const secret = { password: 'open sesame', salt: 'sixteen byte sal' };
const text = list(500, (i) => `word${(i * 7919) % 10007} the quarterly`);
const circles = list(4, (i) => `<circle cx="${i * 37}" cy="${i * 51}" r="60" fill="#${100 + i}" opacity="0.5"/>`);
const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200">${circles}</svg>`;
const graph = `digraph { ${list(25, (i) => `n${i % 15} -> n${(i * i * 7 + 3) % 15};`)} }`;
const query = `WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 3000)
  SELECT x % 10, sum(x), max(hex(x)) FROM c GROUP BY 1`;

// Each run is short, so that the best of many was not interrupted, and Node has had time to optimize.
const workloads = {
  argon2: () => argon2id({ ...secret, parallelism: 1, iterations: 4, memorySize: 512, hashLength: 24 }),
  bcrypt: () => bcrypt({ ...secret, costFactor: 5 }),
  sha256: () => sha256(data),
  sha3: () => sha3(data),
  blake3: () => blake3(data),
  xxhash: () => list(10, () => h64Raw(data)),
  sqlite: () => database.exec(query),
  tiktoken: () => encoding.encode(text),
  resvg: () => new Resvg(svg).render().asPng(),
  graphviz: () => viz.renderString(graph),
};
const best = {};
for (let round = 0; round < 60; round++) {
  for (const [name, work] of Object.entries(workloads)) {
    const start = performance.now();
    await work();
    best[name] = Math.min(best[name] ?? Infinity, performance.now() - start);
  }
}
console.log(JSON.stringify(best));
