package sqlite

import (
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/sqlite/rounded"
)

// builtin is the C function behind one of SQLite's own SQL functions.
type builtin = func(context, count, args int32)

var knownPlaces struct {
	sync.Once
	byName map[string]int
}

// placesIn returns where each C function is in the table. Every machine starts with the same one, so it is read once.
func placesIn(table []any) map[string]int {
	knownPlaces.Do(func() {
		knownPlaces.byName = map[string]int{}
		for i, f := range table {
			if f != nil {
				name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
				knownPlaces.byName[strings.TrimSuffix(name[strings.LastIndexByte(name, '.')+1:], "-fm")] = i
			}
		}
	})
	return knownPlaces.byName
}

// correctBuiltins replaces, in the table of C's function pointers, those that this build has otherwise than Node's.
// Unlike a function that is defined on a connection, they are still SQLite's own to the planner, so LIKE uses indexes.
func (m *machine) correctBuiltins() {
	table := *m.c.X__indirect_function_table()
	places := placesIn(table)
	replace := func(name string, with any) {
		place := places["_"+name]
		if reflect.TypeOf(table[place]) != reflect.TypeOf(with) {
			panic("this build of SQLite has no " + name)
		}
		table[place] = with
	}
	original := func(name string) builtin {
		f, _ := table[places["_"+name]].(builtin)
		return f
	}
	replace("likeFunc", m.matchingBlobs(original("likeFunc")))
	for _, name := range dateFunctions {
		replace(name+"Func", m.inScriptsZone(name, original(name+"Func")))
	}
	// The build calls Go's math, by which log10(1e15) is under 15.
	replace("logFunc", m.logarithm)
	replace("pow", rounded.Pow)
	replace("atan2", rounded.Atan2)
	for name, f := range map[string]func(float64) float64{
		"exp": rounded.Exp, "sin": rounded.Sin, "cos": rounded.Cos, "tan": rounded.Tan,
		"asin": rounded.Asin, "acos": rounded.Acos, "atan": rounded.Atan,
	} {
		replace(name, f)
	}
}

// matchingBlobs makes LIKE and GLOB read a blob as text, as they do in the Node of nodejs.org.
func (m *machine) matchingBlobs(like builtin) builtin {
	return func(context, count, args int32) {
		if m.c.Xsqlite3_value_type(m.load(args)) != typeBlob && m.c.Xsqlite3_value_type(m.load(args+4)) != typeBlob {
			like(context, count, args)
			return
		}
		// Reading a value as text changes its type, and the statement may use it again.
		copies := m.allocate(4 * int(count))
		for i, v := range m.argumentsAt(count, args) {
			copied := m.c.Xsqlite3_value_dup(v)
			m.c.Xsqlite3_value_text(copied)
			m.store(copies+4*int32(i), copied)
		}
		like(context, count, copies)
		for _, copied := range m.argumentsAt(count, copies) {
			m.c.Xsqlite3_value_free(copied)
		}
		m.c.Xsqlite3_free(copies)
	}
}

// logarithm serves ln, log10 and log2, whose user data is 0, 1 and 2, and log with a base. NULL is its only failure.
func (m *machine) logarithm(context, count, args int32) {
	first := m.load(args)
	if !isNumber(m.c.Xsqlite3_value_numeric_type(first)) {
		return
	}
	switch x := m.c.Xsqlite3_value_double(first); {
	case count == 1 && x > 0:
		log := [...]func(float64) float64{rounded.Log, rounded.Log10, rounded.Log2}[m.c.Xsqlite3_user_data(context)]
		m.c.Xsqlite3_result_double(context, log(x))
	case count == 2 && x > 1:
		if y := m.c.Xsqlite3_value_double(m.load(args + 4)); y > 0 {
			m.c.Xsqlite3_result_double(context, rounded.Log(y)/rounded.Log(x))
		}
	}
}
