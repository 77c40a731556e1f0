import fs from 'node:fs';
import { backup, DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';

function attempt(label, work) {
  try {
    console.log(label, work());
  } catch (error) {
    console.log(label, error.message, error.errcode);
  }
}
const count = (db) => db.prepare('SELECT count(*) AS n FROM t').get().n;
const fill = (rows) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
  INSERT INTO t SELECT i * 7919 % 10007, printf('%.500c', 'x') FROM n`;

fs.mkdirSync('private');
for (const [folder, mode] of [['private', 'delete'], ['private', 'wal'], ['files', 'delete'], ['files', 'wal']]) {
  const path = `${folder}/${mode}.db`;
  const [first, second] = [new DatabaseSync(path), new DatabaseSync(pathToFileURL(path), { timeout: 5 })];
  console.log(first.prepare(`PRAGMA journal_mode = ${mode}`).get(), first.location().endsWith(`/${path}`));
  first.exec(`CREATE TABLE t (a, b); ${fill(10)}; BEGIN; ${fill(5)}`);
  attempt('beside a writer', () => count(second));
  attempt('second writer', () => second.exec(fill(1)));
  const reading = second.prepare('SELECT a FROM t').iterate();
  reading.next();
  attempt('commit beside a reader', () => first.exec('COMMIT'));
  attempt('the reader sees', () => reading.toArray().length);
  if (first.isTransaction) first.exec('COMMIT');
  attempt('afterwards', () => count(second));
  first.close();
  second.close();
  const reader = new DatabaseSync(Buffer.from(path), { readOnly: true });
  attempt('read only', () => count(reader));
  reader.close();
  console.log(fs.readdirSync(folder).filter((name) => !/-(wal|shm)$/.test(name)).sort());
}

process.chdir('private');
const db = new DatabaseSync('large.db');
db.exec(`PRAGMA cache_size = 10; CREATE TABLE t (a, b); ${fill(6000)}; CREATE INDEX i ON t (b, a); VACUUM`);
console.log(db.prepare('SELECT sum(a) AS n FROM (SELECT a FROM t ORDER BY a || b LIMIT 3000)').get());
db.exec(`ATTACH 'delete.db' AS other; BEGIN; INSERT INTO other.t SELECT * FROM main.t LIMIT 2; DELETE FROM main.t
  WHERE a > 5000; COMMIT; VACUUM INTO 'vacuumed.db'`);
const steps = [];
const pages = await backup(db, 'copy.db', { rate: 500, progress: (step) => steps.push(step) });
console.log(pages, steps, ['copy.db', 'vacuumed.db', 'delete.db'].map((path) => count(new DatabaseSync(path))));
await backup(db, 'no/such/folder').catch((error) => console.log(error.code, error.message));
await backup(db, 'b.db', { source: 'nowhere' }).catch((error) => console.log(error.code, error.message));

fs.writeFileSync('text.db', 'not a database, '.repeat(100));
attempt('text', () => count(new DatabaseSync('text.db')));
attempt('a folder', () => new DatabaseSync('.'));
attempt('temporary', () => new DatabaseSync('').exec('CREATE TABLE t (a)'));
attempt('URI', () => new DatabaseSync('file:large.db?mode=ro').exec('DELETE FROM t'));
console.log(db.prepare('PRAGMA integrity_check').get());
