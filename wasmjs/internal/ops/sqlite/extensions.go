package sqlite

import (
	wasm "github.com/ncruces/go-sqlite3-wasm/v6"
	"github.com/ncruces/go-sqlite3-wasm/v6/fts5"
	"github.com/ncruces/go-sqlite3-wasm/v6/rtree"
)

// extension is a part of Node's SQLite that this build has as a shared library: FTS5, or R-trees and Geopoly.
type extension interface {
	X__wasm_apply_data_relocs()
	Xsqlite3_extension_init(db, message, api int32) int32
}

// linkage gives a shared library SQLite's own functions, and places for its data and its function pointers.
type linkage struct {
	*wasm.Module
	unusedImports
	memory                *memory
	memoryBase, tableBase int32
}

// unusedImports is nested, so that the module's methods take precedence over its nil interface.
type unusedImports struct{ fts5.Xenv }

func (l *linkage) Xmemory() wasm.Memory   { return l.memory }
func (l *linkage) X__memory_base() *int32 { return &l.memoryBase }
func (l *linkage) X__table_base() *int32  { return &l.tableBase }

func (m *machine) newLinkage(dataSize, dataAlignment, functions, _ int64) *linkage {
	table := m.c.X__indirect_function_table()
	l := &linkage{Module: m.c, memory: &m.memory, tableBase: int32(len(*table))}
	*table = append(*table, make([]any, functions)...)
	l.memoryBase = m.c.Xmemalign(int32(dataAlignment), int32(dataSize))
	clear(m.bytes(l.memoryBase, int32(dataSize)))
	return l
}

func (m *machine) linkExtensions() {
	m.extensions = []extension{fts5.New(m.newLinkage(fts5.DylinkInfo())), rtree.New(m.newLinkage(rtree.DylinkInfo()))}
	for _, each := range m.extensions {
		each.X__wasm_apply_data_relocs()
	}
}

// matchNode gives a new connection the functions and modules that Node's has, and no others.
func (m *machine) matchNode(db int32) {
	type function struct {
		name  string
		arity int32
	}
	var extras []function
	list, _ := m.compile(db, "SELECT name, narg FROM pragma_function_list WHERE NOT builtin AND name <> 'match'")
	for m.c.Xsqlite3_step(list) == codeRow {
		extras = append(extras, function{m.text(m.c.Xsqlite3_column_text(list, 0)), m.c.Xsqlite3_column_int(list, 1)})
	}
	m.c.Xsqlite3_finalize(list)
	for _, extra := range extras {
		m.define(db, extra.name, scalar, extra.arity, 0, 0)
	}
	m.withText("generate_series", func(name int32) int32 { return m.c.Xsqlite3_create_module(db, name, 0, 0) })
	for _, collation := range []string{"decimal", "time", "uint"} {
		m.withText(collation, func(name int32) int32 { return m.c.Xsqlite3_create_collation_go(db, name, 0) })
	}

	for _, each := range m.extensions {
		each.Xsqlite3_extension_init(db, 0, 0)
	}
	m.definePercentiles(db)
}
