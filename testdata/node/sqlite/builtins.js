const { DatabaseSync } = require('node:sqlite');

const db = new DatabaseSync(':memory:', { returnArrays: true });
function show(sql, on = db) {
  try {
    console.log(...on.prepare(sql).all().flat());
  } catch (error) {
    console.log(error.message);
  }
}

for (const terms of [
  'log10(1e15), log(1000), log2(8), ln(1), ln(10), log(2, 1024), log(3, 10), log2(10), ln(1.0000001), ln(5e-324)',
  "ln(0), ln(-1), ln('x'), ln('2'), ln(NULL), log(1, 2), log(0.5, 2), log(2, 0), log(2, 'x'), ln(9e999), log2(9e999)",
  'pow(1.05, 30), pow(27, 1.0 / 3), pow(10, 22), pow(10, -5), pow(-2, 3), pow(-1.1, 4), pow(2, 0.5), pow(1.1, 2)',
  'pow(0, 0), pow(0, -1), pow(-8, 0.5), pow(1, 9e999), pow(9e999, 0), pow(10, 400), pow(2, -1074), pow(-1, 3)',
  'exp(0), exp(1), exp(-0.3), exp(600), exp(1000), exp(-1000), exp(1e-200)',
  'sin(pi()), cos(pi() / 2), tan(pi() / 4), tan(pi() / 2), sin(-100), cos(1e6), sin(0), cos(0), sin(9e999), sin(1e-200)',
  'asin(1), asin(-0.5), acos(0.999999), acos(1), acos(-1), acos(0), asin(2), atan(1), atan(9e999), atan(1e-5)',
  'atan2(0, 0), atan2(0, -1), atan2(-3, -4), atan2(1, 0)',
  '2 * 6371 * asin(sqrt(pow(sin(radians(1.3) / 2), 2) + cos(radians(48.8)) * pow(sin(radians(6.3) / 2), 2)))',
  "'a' < 'b' COLLATE uint",
]) {
  show(`SELECT ${terms}`);
}

db.exec(`CREATE TABLE t (a, month AS (strftime('%Y-%m', a)) STORED)`);
show(`INSERT INTO t VALUES ('2024-05-06') RETURNING month`);
show(`INSERT INTO t VALUES ('now')`);

const file = new DatabaseSync('a.db', { returnArrays: true });
show('PRAGMA mmap_size', file);
file.exec('PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES (1)');
file.close();

// The reader comes first, and must see what a later writer commits, but not within a transaction.
const reader = new DatabaseSync('a.db', { readOnly: true, returnArrays: true });
show('SELECT sum(a) FROM t', reader);
const writer = new DatabaseSync('a.db');
for (const checkpoint of ['passive', 'truncate', 'passive']) {
  reader.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
  writer.exec(`UPDATE t SET a = a * 2; PRAGMA wal_checkpoint(${checkpoint})`);
  show('SELECT sum(a) FROM t', reader);
  reader.exec('COMMIT');
  writer.exec(`PRAGMA wal_checkpoint(${checkpoint})`);
  show('SELECT sum(a) FROM t', reader);
}
show('DELETE FROM t', reader);
