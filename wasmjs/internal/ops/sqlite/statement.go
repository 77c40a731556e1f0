package sqlite

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

type statement struct {
	// address is zero for SQL that holds no statement.
	address int32
	db      *connection
	lastUse int
	running bool
	// version is how often SQLite had compiled it again when the guest was last told its columns, plus one.
	version int32
}

// statements holds those that were used lately. A script may prepare one for each of a million rows and never
// say that it is done with it, so the others are finalized. The guest prepares one again if it does come back.
type statements struct {
	byID                map[int]*statement
	lastID, uses, sweep int
}

// keptStatements is how many uses a statement is sure to outlast.
const keptStatements = 512

// onStatement is onConnection for a statement. The op returns false if the statement has been finalized.
func onStatement(read func(m *machine, c *hostcall.Call, s *statement) task) hostcall.Op {
	return func(c *hostcall.Call) (any, error) {
		m := machineOf(c)
		s := m.statements.byID[c.Int(0)]
		switch {
		case s == nil:
			return false, nil
		case s.running:
			return nil, invalidState("statement is already being executed")
		}
		m.statements.uses++
		s.lastUse, m.user = m.statements.uses, s.db
		work := read(m, c, s)
		return m.run(func() (any, error) {
			s.db.active++
			s.running = true
			result, err := work()
			s.db.active--
			s.running = false
			return result, err
		})
	}
}

func (m *machine) compile(db int32, sql string) (stmt int32, err error) {
	m.must(m.job.Burn(parseFuel(sql)))
	// An authorizer may use the scratch room meanwhile, so the statement's address goes after the text.
	text := m.place(append([]byte(sql), 0, 0, 0, 0))
	out := text + int32(len(sql)) + 1
	code := m.c.Xsqlite3_prepare_v2(db, text, -1, out, 0)
	stmt = m.load(out)
	m.c.Xsqlite3_free(text)
	return stmt, m.check(db, code)
}

// prepare(db, sql, workingFolder) returns [id, sourceSQL, ...parameterNames]. An anonymous parameter has null, and
// so has the source of SQL that holds no statement.
func prepare(m *machine, c *hostcall.Call, db *connection) task {
	sql, all := c.String(1), &m.statements
	m.files.folder = c.String(2)
	return func() (any, error) {
		if len(all.byID) >= all.sweep {
			m.finalize(func(s *statement) bool {
				return all.uses-s.lastUse > keptStatements && !s.running && m.c.Xsqlite3_stmt_busy(s.address) == 0
			})
			all.sweep = 2*len(all.byID) + keptStatements
		}
		address, err := m.compile(db.address, sql)
		if err != nil {
			return nil, err
		}
		if all.byID == nil {
			all.byID = map[int]*statement{}
		}
		all.lastID++
		all.uses++
		all.byID[all.lastID] = &statement{address: address, db: db, lastUse: all.uses}
		result := []any{all.lastID, m.textOrNull(m.c.Xsqlite3_sql(address))}
		for i := range m.c.Xsqlite3_bind_parameter_count(address) {
			result = append(result, m.textOrNull(m.c.Xsqlite3_bind_parameter_name(address, i+1)))
		}
		return result, nil
	}
}

func (m *machine) finalize(unwanted func(*statement) bool) {
	for id, s := range m.statements.byID {
		if unwanted(s) {
			delete(m.statements.byID, id)
			m.c.Xsqlite3_finalize(s.address)
		}
	}
}

// restart resets a statement and binds its parameters. Those past the last value are NULL.
func (m *machine) restart(s *statement, values []value) error {
	const fuel = 100
	m.must(m.job.Burn(fuel))
	if m.c.Xsqlite3_stmt_busy(s.address) != 0 {
		// Ending an aggregation calls the script, whose own calls reuse the list of values.
		values = slices.Clone(values)
		m.c.Xsqlite3_reset(s.address)
	}
	if int32(len(values)) < m.c.Xsqlite3_bind_parameter_count(s.address) {
		m.c.Xsqlite3_clear_bindings(s.address)
	}
	for i, v := range values {
		if m.bindValue(s.address, int32(i+1), v) != codeOK {
			return m.failure(s.db.address)
		}
	}
	return nil
}

// run(statement, outcome, ...values) runs it to its end. It writes the number of changes and the last row id into
// the Float64Array outcome, or returns them as digits if its first element asks for BigInts.
func run(m *machine, c *hostcall.Call, s *statement) task {
	m.arguments = readValues(m.arguments[:0], c, 2)
	values, outcome := m.arguments, c.Bytes(1)
	if len(outcome) != 16 {
		panic(hostcall.BadArgument("argument 1 must hold two numbers"))
	}
	return func() (any, error) {
		asBigInts := binary.LittleEndian.Uint64(outcome) != 0
		if err := m.restart(s, values); err != nil {
			return nil, err
		}
		m.c.Xsqlite3_step(s.address)
		if err := m.check(s.db.address, m.c.Xsqlite3_reset(s.address)); err != nil {
			return nil, err
		}
		changes, rowID := m.c.Xsqlite3_changes64(s.db.address), m.c.Xsqlite3_last_insert_rowid(s.db.address)
		// After a callback this is another op, and outcome may no longer be the guest's memory.
		if asBigInts || m.call != c {
			return []any{integerToGuest(changes, true), integerToGuest(rowID, true)}, nil
		}
		binary.LittleEndian.PutUint64(outcome, math.Float64bits(float64(changes)))
		binary.LittleEndian.PutUint64(outcome[8:], math.Float64bits(float64(rowID)))
		return nil, nil
	}
}

// bindOp(statement, outcome, ...values) makes it ready for rows. It takes run's arguments, and ignores outcome.
func bindOp(m *machine, c *hostcall.Call, s *statement) task {
	m.arguments = readValues(m.arguments[:0], c, 2)
	values := m.arguments
	return func() (any, error) { return nil, m.restart(s, values) }
}

// rows(statement, most, asBigInts, stop) returns [state, names, ...values], for at most so many rows. The state is 1
// if more may follow. names is null unless the columns are new to the guest. With stop, it resets the statement.
func rows(m *machine, c *hostcall.Call, s *statement) task {
	const batchBytes, bytesPerValue, fuelPerValue = 1 << 20, 32, 30
	most, asBigInts, stop := c.Int(1), c.Bool(2), c.Bool(3)
	return func() (any, error) {
		result, size, code := []any{1, hostcall.Null{}}, 0, int32(codeRow)
		for row := 0; row < most && size < batchBytes; row++ {
			if code = m.c.Xsqlite3_step(s.address); code != codeRow {
				break
			}
			for i := range m.c.Xsqlite3_column_count(s.address) {
				value, bytes := m.toGuest(m.c.Xsqlite3_column_value(s.address, i), asBigInts)
				result, size = append(result, value), size+bytes+bytesPerValue
			}
		}
		m.must(m.job.Burn(int64(len(result)) * fuelPerValue))
		if code != codeRow || stop {
			result[0] = 0
			if err := m.check(s.db.address, m.c.Xsqlite3_reset(s.address)); err != nil {
				return nil, err
			}
		}
		const timesCompiledAgain = 5
		if version := 1 + m.c.Xsqlite3_stmt_status(s.address, timesCompiledAgain, 0); version != s.version {
			names := make([]string, m.c.Xsqlite3_column_count(s.address))
			for i := range names {
				names[i] = m.text(m.c.Xsqlite3_column_name(s.address, int32(i)))
			}
			result[1], s.version = names, version
		}
		return result, nil
	}
}

func reset(m *machine, _ *hostcall.Call, s *statement) task {
	return func() (any, error) {
		m.c.Xsqlite3_reset(s.address)
		return nil, nil
	}
}

// columns(statement) returns [column, database, name, table, type] for each.
func columns(m *machine, _ *hostcall.Call, s *statement) task {
	return func() (any, error) {
		all := []any{}
		for i := range m.c.Xsqlite3_column_count(s.address) {
			var facts []any
			for _, ask := range []func(stmt, column int32) int32{
				m.c.Xsqlite3_column_origin_name, m.c.Xsqlite3_column_database_name, m.c.Xsqlite3_column_name,
				m.c.Xsqlite3_column_table_name, m.c.Xsqlite3_column_decltype,
			} {
				facts = append(facts, m.textOrNull(ask(s.address, i)))
			}
			all = append(all, facts)
		}
		return all, nil
	}
}

// expand(statement) returns its SQL with the bound values filled in.
func expand(m *machine, _ *hostcall.Call, s *statement) task {
	return func() (any, error) {
		address := m.c.Xsqlite3_expanded_sql(s.address)
		sql := m.text(address)
		m.c.Xsqlite3_free(address)
		return sql, nil
	}
}
