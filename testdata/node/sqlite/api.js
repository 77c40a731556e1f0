import sqlite, { backup, constants, DatabaseSync, StatementSync } from 'node:sqlite';

function show(label, work) {
  try {
    console.log(label, work());
  } catch (error) {
    console.log(label, error.name, error.message, { ...error });
  }
}
const each = (...works) => works.forEach((work) => show(`${work}`.replace('() => ', '').slice(0, 70), work));

console.log(Object.keys(sqlite), JSON.stringify(constants));
const db = new DatabaseSync(':memory:');
const get = (sql, ...args) => db.prepare(sql).get(...args);
const keys = (object) => Object.keys(Object.getPrototypeOf(object)).join();
db.exec('CREATE TABLE t (id INTEGER PRIMARY KEY, a, b TEXT NOT NULL DEFAULT \'\'); INSERT INTO t (a) VALUES (1), (2), (3)');
const select = db.prepare('SELECT id, a AS x, a + 1 FROM t WHERE id >= ? -- all');
console.log(db, select, select.iterate(1), keys(db), keys(select), select.columns());

each(
  () => new DatabaseSync(),
  () => new DatabaseSync('a\0'),
  () => new DatabaseSync(new URL('http://a/')),
  () => new DatabaseSync(':memory:', null),
  () => new DatabaseSync(':memory:', { readOnly: 1 }),
  () => new DatabaseSync(':memory:', { timeout: 1.5 }),
  () => new DatabaseSync(':memory:', { open: false }).exec(''),
  () => new DatabaseSync('no/such/folder/a.db'),
  () => new DatabaseSync('absent.db', { readOnly: true }),
  () => new DatabaseSync(':memory:', { enableDoubleQuotedStringLiterals: true }).prepare('SELECT "a" AS a').get(),
  () => new DatabaseSync(':memory:', { readBigInts: true, returnArrays: true }).prepare('SELECT 1, 1.5').all(),
  () => new DatabaseSync(':memory:', { limits: { column: 8 } }).prepare('SELECT 1, 2, 3, 4, 5, 6, 7, 8, 9'),
  () => new DatabaseSync(':memory:', { limits: { column: -2 } }),
  () => new StatementSync(),
  () => db.open(),
  () => db.exec(1),
  () => db.exec('SELEC'),
  () => db.prepare(),
  () => db.prepare('SELECT "a"'),
  () => db.prepare('SELECT * FROM nowhere'),
  () => db.prepare('-- nothing').run(),
  () => db.prepare('SELECT 1; SELECT 2').sourceSQL,
  () => db.prepare('SELECT 1 AS a', { returnArrays: true }).get(),
  () => [db.location(), db.location('nowhere'), db.isTransaction],
  () => db.loadExtension('a'),
  () => db.enableLoadExtension(true),
  () => get('SELECT * FROM generate_series(1, 2)'),
  () => get("SELECT decimal_add('1', '2')"),
  () => [db.limits.column, (db.limits.column = 100), db.limits.column, (db.limits.column = Infinity), db.limits.column],
  () => (db.limits.column = -1),
  () => (db.limits.column = 'a'),
  () => db.exec('PRAGMA writable_schema = ON; DELETE FROM sqlite_schema'),
);

each(
  () => get('SELECT ?1 AS a, typeof(?1) AS b, ?2 AS c, ?3 AS d', 1, 'é\0😀', new Uint16Array([1, 2])),
  () => get('SELECT ? AS a, ? AS b, ? AS c, typeof(?) AS d', '', new Uint8Array(0), Number.NaN, 5n),
  () => get('SELECT ? AS a, ? AS b', 1),
  () => get('SELECT ? AS a', 1, 2),
  () => get('SELECT ? AS a', undefined),
  () => get('SELECT ? AS a', true),
  () => get('SELECT ?, ?', 1, {}),
  () => get('SELECT ? AS a', [1]),
  () => get('SELECT ? AS a', new Date(0)),
  () => get('SELECT ? AS a', 2n ** 63n),
  () => get('SELECT ? AS a', 2n ** 53n),
  () => get('SELECT :a AS a, @b AS b, ? AS c, $d AS d, ? AS e', { a: 1, '@b': 2n }, 3, 4),
  () => get('SELECT :a AS a', 1),
  () => get('SELECT :a', { b: 1 }),
  () => get('SELECT :a, $a', { a: 1 }),
  () => get('SELECT :a', { a: undefined }),
  () => db.prepare('SELECT :a', { allowBareNamedParameters: false }).get({ a: 1 }),
  () => db.prepare('SELECT :a', { allowUnknownNamedParameters: true }).get({ b: 1 }),
  () => get("SELECT 1 AS __proto__, 2 AS a, 3 AS a, CAST(x'41ff' AS TEXT) AS t"),
  () => [select.all(2), select.expandedSQL, select.get(9), select.run(1)],
  () => select.setReadBigInts(),
  () => select.setReturnArrays(1),
  () => select.setAllowBareNamedParameters(1),
  () => select.setAllowUnknownNamedParameters(1),
  () => db.prepare('INSERT INTO t (a) VALUES (4), (5) RETURNING id').run(),
  () => db.prepare('INSERT INTO t (id) VALUES (?)', { readBigInts: true }).run(2n ** 60n),
  () => db.prepare('DELETE FROM t WHERE id > 4').run(),
  () => db.prepare('INSERT INTO t (b) VALUES (NULL)').run(),
  () => db.prepare('INSERT INTO t (id) VALUES (1) RETURNING id').all(),
  () => db.prepare('SELECT abs(-9223372036854775807 - id / 3) FROM t', { readBigInts: true }).all(),
  () => select.iterate(1).map((row) => row.x).take(2).toArray(),
);

const rows = select.iterate(4);
console.log(rows.next(), rows.next(), rows.return(), rows.next());
const overtaken = select.iterate(1);
select.get(1);
show('overtaken', () => overtaken.next());

const everything = db.prepare('SELECT * FROM t LIMIT 1');
everything.get();
db.exec('ALTER TABLE t ADD COLUMN c DEFAULT 7');
console.log(everything.get());

// Many statements come and go while two are kept, one of them half read.
const halfRead = db.prepare('SELECT id FROM t').iterate();
let sum = halfRead.next().value.id;
for (let i = 0; i < 2500; i++) sum += get(`SELECT ${i} AS n`).n;
console.log(sum, halfRead.next(), everything.get(), halfRead.return());
const counting = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) SELECT i FROM n';
console.log(db.prepare(counting).all().reduce((total, { i }) => total + i, 0));

const sql = db.createTagStore(2);
console.log(sql, sql.get`SELECT ${1} AS a`, sql.all`SELECT ${'x'} AS b`, sql.run`UPDATE t SET a = ${0} WHERE id = 1`);
console.log(sql.size, sql.capacity, sql.db === db, [...sql.iterate`SELECT a FROM t WHERE id < ${3}`]);
each(() => sql.get('SELECT 1'), () => sql.get`SELECT ${{}}`, () => backup(1), () => backup(db), () => backup(db, 'a', { rate: 'a' }));

db.close();
each(() => select.get(), () => select.sourceSQL, () => db.close(), () => db.isTransaction, () => sql.get`SELECT 1`);
db.open();
show('reopened', () => [db.isOpen, sql.get`SELECT count(*) AS n FROM sqlite_schema`, db[Symbol.dispose](), db.isOpen]);
