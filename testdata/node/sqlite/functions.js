import { constants, DatabaseSync } from 'node:sqlite';

const db = new DatabaseSync(':memory:');
function query(sql, ...args) {
  try {
    console.log(sql, JSON.stringify(db.prepare(sql, { returnArrays: true }).all(...args)));
  } catch (error) {
    console.log(sql, error.name, error.message, { ...error });
  }
}
db.exec(`CREATE TABLE t (k, v); INSERT INTO t VALUES ('a', 1), ('a', 4), ('b', 2.5), ('b', NULL), ('a', 10), ('c', NULL)`);

db.function('kinds', { varargs: true }, (...args) => args.map((each) => each?.constructor.name).join());
db.function('big', { useBigIntArguments: true }, (n) => n * 2n);
db.function('give', (i) => [undefined, true, {}, Promise.resolve(), Buffer.from('a'), 2n ** 64n][i]);
db.function('fail', () => {
  throw new SyntaxError('mine');
});
db.function('nested', (k) => db.prepare('SELECT total(v) AS n FROM t WHERE k = ?').get(k).n);
db.function('factorial', (n) => (n < 2 ? 1 : n * db.prepare('SELECT factorial(?) AS n').get(n - 1).n));
db.function('direct', { directOnly: true }, () => 1);
db.function('twice', { deterministic: true }, (n) => 2 * n);
query(`SELECT kinds(1, 1.5, 'a', x'00', NULL), kinds(), big(21), typeof(big(1)), typeof(twice(1))`);
for (let i = 0; i < 6; i++) query('SELECT give(?)', i);
for (const sql of [
  'SELECT kinds(9007199254740993)', 'SELECT fail()', 'SELECT give(1, 2)', 'SELECT k, nested(k) FROM t GROUP BY k',
  'SELECT factorial(10)', 'CREATE VIEW w AS SELECT direct()', 'SELECT * FROM w', 'CREATE INDEX i ON t (give(v))',
  'CREATE INDEX j ON t (twice(v))', 'CREATE VIEW x AS SELECT give(0)', 'SELECT * FROM x',
]) query(sql);
console.log(db.prepare('UPDATE t SET v = twice(v) / 2 WHERE v').run());

db.aggregate('gather', { start: () => [], step: (all, v) => [...all, v], result: (all) => all.join() });
db.aggregate('running', { start: 0, step: (sum, v) => sum + v, inverse: (sum, v) => sum - v });
db.aggregate('broken', { start: 0, step: (sum, v) => (v === 10 ? null.x : sum + v) });
for (const sql of [
  'SELECT k, gather(v), running(v) FROM t GROUP BY k', 'SELECT gather(v), running(v) FROM t WHERE 0',
  'SELECT running(v) OVER (ROWS 1 PRECEDING) FROM t', 'SELECT gather(v) OVER () FROM t',
  'SELECT broken(v) FROM t', 'SELECT gather(v) FROM t',

  'SELECT k, median(v), percentile(v, 10), percentile_cont(v, 0.9), percentile_disc(v, 0.9) FROM t GROUP BY k',
  'SELECT median(v) OVER (ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM t', 'SELECT median(k) FROM t',
  'SELECT percentile(v, 101) FROM t', 'SELECT percentile_cont(v, rowid / 10.0) FROM t', 'SELECT median(1e999)',

  `SELECT date('2024-01-31', '+1 month'), strftime('%Y %j', 0, 'unixepoch'), unixepoch('2024-01-01 00:00:01.5', 'subsec')`,
  `SELECT julianday('2000-01-01'), time('no'), date() = date('now'), strftime(), length(datetime('now', 'localtime'))`,
  `SELECT sqrt(2), jsonb_extract('{"a":[1]}', '$.a[0]'), printf('%.2f', 1.005), 0.1 + 0.2, CAST(0.1 + 0.2 AS TEXT)`,
  'CREATE VIRTUAL TABLE r USING rtree(id, low, high)', 'INSERT INTO r VALUES (1, 0, 5), (2, 6, 9)',
  'SELECT id FROM r WHERE low > 3',
]) query(sql);

for (const zone of ['UTC', 'America/New_York']) {
  process.env.TZ = zone;
  for (const [time, ...modifiers] of [
    ['2024-07-01 12:00', 'localtime'], ['2024-01-01 12:00', 'UTC'], ['2024-01-01 12:00Z', 'utc'],
    ['2024-01-01 12:00', '+6 months', 'localtime', 'start of day', 'utc'], [1e9, 'unixepoch', 'localtime'],
    ['2024-01-01 12:00', 'localtime', 'localtime'], [null, 'localtime'],
  ]) query(`SELECT datetime(?${', ?'.repeat(modifiers.length)})`, time, ...modifiers);
}

db.setAuthorizer((action, table, column) => {
  if (action === constants.SQLITE_DELETE) return constants.SQLITE_DENY;
  if (action === constants.SQLITE_UPDATE) return 'what';
  if (action === constants.SQLITE_INSERT) return 9;
  return action === constants.SQLITE_READ && table === 't' && column === 'v' ? constants.SQLITE_IGNORE : 0;
});
for (const sql of ['SELECT k, v FROM t LIMIT 1', 'DELETE FROM t', 'UPDATE t SET k = 1', 'INSERT INTO t VALUES (1, 1)']) query(sql);
db.setAuthorizer(null);
query('SELECT k, v FROM t LIMIT 1');
