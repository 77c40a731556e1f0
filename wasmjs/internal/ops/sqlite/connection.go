package sqlite

import (
	"net/url"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// connection is a DatabaseSync that is open.
type connection struct {
	// address is zero once it is closed. id is its handle in the guest.
	address int32
	id      int
	// active counts the tasks that are using it, which is more than one within a callback.
	active int
	// sharedName is set if it asked to share a database in memory with others of that name.
	sharedName string
}

// These are flags of sqlite3_open_v2 and of the file system's xOpen.
const (
	openReadOnly      = 0x1
	openReadWrite     = 0x2
	openCreate        = 0x4
	openDeleteOnClose = 0x8
	openExclusive     = 0x10
	openURI           = 0x40
	openMainDatabase  = 0x100
)

// onConnection makes an op whose first argument is a connection. read takes the other arguments, which a task
// must not do, and returns the task.
func onConnection(read func(m *machine, c *hostcall.Call, db *connection) task) hostcall.Op {
	return func(c *hostcall.Call) (any, error) {
		m := machineOf(c)
		db := m.connections[c.Int(0)]
		if db == nil {
			panic(hostcall.ErrLeftBehind)
		}
		m.user = db
		work := read(m, c, db)
		return m.run(func() (any, error) {
			db.active++
			result, err := work()
			db.active--
			return result, err
		})
	}
}

func (m *machine) openDatabase(path string, flags int32) (db int32, err error) {
	const fuel = 20_000
	m.must(m.job.Burn(fuel))
	code := m.withText(path, func(name int32) int32 { return m.c.Xsqlite3_open_v2(name, m.scratch, flags|openURI, 0) })
	db = m.load(m.scratch)
	if err := m.check(db, code); err != nil {
		m.c.Xsqlite3_close_v2(db)
		return 0, err
	}
	m.c.Xsqlite3_progress_handler_go(db, stepsPerCheck)
	return db, nil
}

// open(path, workingFolder, readOnly, timeout) returns a handle.
func open(c *hostcall.Call) (any, error) {
	m, path, flags, timeout := machineOf(c), c.String(0), int32(openReadWrite|openCreate), int32(c.Int(3))
	if m.files.folder = c.String(1); c.Bool(2) {
		flags = openReadOnly
	}
	return m.run(func() (any, error) {
		db := &connection{sharedName: sharedName(path)}
		for _, other := range m.connections {
			if db.sharedName != "" && db.sharedName == other.sharedName {
				return nil, job.Errorf(job.CodeUnsupported, "sharing a database in memory (cache=shared)")
			}
		}
		m.user = db
		address, err := m.openDatabase(path, flags)
		if err != nil {
			return nil, err
		}
		m.matchNode(address)
		m.c.Xsqlite3_busy_timeout(address, timeout)
		m.lastConnection++
		db.address, db.id = address, m.lastConnection
		m.connections[db.id] = db
		return db.id, nil
	})
}

// sharedName returns the path of a URI for a database in memory with a shared cache, which this build ignores.
func sharedName(uri string) string {
	name, query, _ := strings.Cut(uri, "?")
	options, _ := url.ParseQuery(query)
	isInMemory := name == "file::memory:" || strings.HasPrefix(name, "file:") && options.Get("mode") == "memory"
	if !isInMemory || options.Get("cache") != "shared" {
		return ""
	}
	return name
}

func closeOp(m *machine, _ *hostcall.Call, db *connection) task {
	return func() (any, error) {
		if db.active > 1 {
			return nil, invalidState("database cannot be closed while in a callback")
		}
		m.closeConnection(db)
		return nil, nil
	}
}

func (m *machine) closeConnection(db *connection) {
	for b := range m.backups {
		if b.source == db {
			_ = m.endBackup(b) // Closing cannot fail.
		}
	}
	m.finalize(func(s *statement) bool { return s.db == db })
	m.c.Xsqlite3_close_v2(db.address)
	delete(m.connections, db.id)
	db.address = 0
}

// exec(db, sql, workingFolder)
func exec(m *machine, c *hostcall.Call, db *connection) task {
	sql := c.String(1)
	m.files.folder = c.String(2)
	return func() (any, error) {
		m.must(m.job.Burn(parseFuel(sql)))
		code := m.withText(sql, func(text int32) int32 { return m.c.Xsqlite3_exec(db.address, text, 0, 0, 0) })
		return nil, m.check(db.address, code)
	}
}

func parseFuel(sql string) int64 { return 500 + 10*int64(len(sql)) }

// configure(db, option, on) calls sqlite3_db_config, for the options that Node sets.
func configure(m *machine, c *hostcall.Call, db *connection) task {
	option, known := map[string]int32{
		"foreignKeys": 1002, "defensive": 1010, "quotedStringsInDML": 1013, "quotedStringsInDDL": 1014,
		"trustedSchema": 1017,
	}[c.String(1)]
	on := toInt(c.Bool(2))
	if !known {
		panic(hostcall.BadArgument("the option is unknown"))
	}
	return func() (any, error) {
		m.store(m.scratch, on) // A variadic function takes its arguments from memory.
		m.store(m.scratch+4, 0)
		return nil, m.check(db.address, m.c.Xsqlite3_db_config(db.address, option, m.scratch))
	}
}

func toInt(flag bool) int32 {
	if flag {
		return 1
	}
	return 0
}

// limit(db, which, value) returns the limit as it was. A negative value changes nothing.
func limit(m *machine, c *hostcall.Call, db *connection) task {
	which, value := int32(c.Int(1)), int32(c.Int(2))
	return func() (any, error) { return int(m.c.Xsqlite3_limit(db.address, which, value)), nil }
}

// location(db, schema) returns the path of its file, or "".
func location(m *machine, c *hostcall.Call, db *connection) task {
	schema := c.String(1)
	return func() (any, error) {
		return m.text(m.withText(schema, func(name int32) int32 {
			return m.c.Xsqlite3_db_filename(db.address, name)
		})), nil
	}
}

func inTransaction(m *machine, _ *hostcall.Call, db *connection) task {
	return func() (any, error) { return m.c.Xsqlite3_get_autocommit(db.address) == 0, nil }
}

func (m *machine) sleep(duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-m.job.Context.Done():
	}
	m.must(m.job.Burn(0))
}

// Xgo_busy_timeout reports whether to try once more for a lock.
func (m *machine) Xgo_busy_timeout(tries, timeout int32) int32 {
	const pause = 2 // milliseconds
	if int64(tries)*pause >= int64(timeout) {
		return 0
	}
	m.sleep(pause * time.Millisecond)
	return 1
}

// backup copies a database into another, some pages at a time.
type backup struct {
	source *connection
	// address is zero once it has ended.
	address, target int32
}

// startBackup(db, path, workingFolder, sourceSchema, targetSchema) returns a handle.
func startBackup(m *machine, c *hostcall.Call, db *connection) task {
	path, from, to := c.String(1), c.String(3), c.String(4)
	m.files.folder = c.String(2)
	return func() (any, error) {
		target, err := m.openDatabase(path, openReadWrite|openCreate)
		if err != nil {
			return nil, err
		}
		b := &backup{source: db, target: target}
		b.address = m.withText(to, func(to int32) int32 {
			return m.withText(from, func(from int32) int32 {
				return m.c.Xsqlite3_backup_init(target, to, db.address, from)
			})
		})
		if b.address == 0 {
			err := m.failure(target)
			m.c.Xsqlite3_close_v2(target)
			return nil, err
		}
		m.backups[b] = true
		return m.job.Keep(b)
	}
}

// stepBackup(handle, pages) returns [totalPages, remainingPages, done].
func stepBackup(c *hostcall.Call) (any, error) {
	m, id, b, pages := machineOf(c), c.Int(0), hostcall.Handle[*backup](c, 0), int32(c.Int(1))
	return m.run(func() (any, error) {
		if b.address == 0 {
			m.job.Drop(id)
			return nil, invalidState("database is not open")
		}
		m.user = b.source
		code := m.c.Xsqlite3_backup_step(b.address, pages)
		total, left := m.c.Xsqlite3_backup_pagecount(b.address), m.c.Xsqlite3_backup_remaining(b.address)
		progress := []any{int(total), int(left), code == codeDone}
		if code == codeOK || code == codeBusy || code == codeLocked {
			return progress, nil
		}
		m.job.Drop(id)
		return progress, m.endBackup(b)
	})
}

func (m *machine) endBackup(b *backup) error {
	err := m.check(b.target, m.c.Xsqlite3_backup_finish(b.address))
	m.c.Xsqlite3_close_v2(b.target)
	delete(m.backups, b)
	b.address = 0
	return err
}
