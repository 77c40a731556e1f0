// Generated SQL is often long, and SQLite recurses over it.
import { DatabaseSync } from 'node:sqlite';

const db = new DatabaseSync(':memory:');
const steps = Array.from({ length: 100 }, (_, i) => `, c${i + 1} AS (SELECT x + 1 AS x FROM c${i})`);
for (const sql of [
  `SELECT ${Array(990).fill(1).join('+')}`,
  `SELECT count(*) WHERE ${Array(900).fill('random() = 1').join(' OR ')}`,
  Array(499).fill('SELECT 1').join(' UNION '),
  `${'SELECT * FROM ('.repeat(40)}SELECT 1${')'.repeat(40)}`,
  `SELECT length(json('${'['.repeat(900)}${']'.repeat(900)}'))`,
  `WITH c0 AS (SELECT 1 AS x)${steps.join('')} SELECT * FROM c100`,
  `SELECT count(*) FROM (VALUES ${Array(20000).fill('(1, 2)').join()})`,
]) console.log(db.prepare(sql, { returnArrays: true }).get());
