import { backup, DatabaseSync } from './internal/sqlite/database.ts';
import { StatementSync } from './internal/sqlite/statement.ts';
import { unsupportedFunction } from './internal/unsupported.ts';

/** Numbers names in their order, from first on. */
function numbered(prefix: string, first: number, names: string): [string, number][] {
  return names.split(/\s+/).map((name, index) => [prefix + name, first + index]);
}

const constants = Object.fromEntries([
  ...numbered('SQLITE_CHANGESET_', 0, 'OMIT REPLACE ABORT'),
  ...numbered('SQLITE_CHANGESET_', 1, 'DATA NOTFOUND CONFLICT CONSTRAINT FOREIGN_KEY'),
  ...numbered('SQLITE_', 0, 'OK DENY IGNORE'),
  ...numbered(
    'SQLITE_',
    1,
    `CREATE_INDEX CREATE_TABLE CREATE_TEMP_INDEX CREATE_TEMP_TABLE CREATE_TEMP_TRIGGER CREATE_TEMP_VIEW
    CREATE_TRIGGER CREATE_VIEW DELETE DROP_INDEX DROP_TABLE DROP_TEMP_INDEX DROP_TEMP_TABLE DROP_TEMP_TRIGGER
    DROP_TEMP_VIEW DROP_TRIGGER DROP_VIEW INSERT PRAGMA READ SELECT TRANSACTION UPDATE ATTACH DETACH ALTER_TABLE
    REINDEX ANALYZE CREATE_VTABLE DROP_VTABLE FUNCTION SAVEPOINT`,
  ),
  ['SQLITE_COPY', 0],
  ['SQLITE_RECURSIVE', 33],
]);

export default { DatabaseSync, StatementSync, Session: unsupportedFunction('sqlite.Session'), constants, backup };
