package sqlite

import "github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"

// A function's user data is its id. The guest numbers a script's functions from 1, and makes the id odd if the
// function wants BigInts. The ids of this package's own functions are negative.

// functionKind says how SQLite may call a function.
type functionKind string

const (
	scalar    functionKind = "scalar"
	aggregate functionKind = "aggregate"
	window    functionKind = "window"
)

// These are flags of sqlite3_create_function.
const (
	deterministic = 0x800
	directOnly    = 0x80000
	innocuous     = 0x200000
)

// define adds a function to a connection, or with the id zero removes it.
func (m *machine) define(db int32, name string, kind functionKind, arity, flags, id int32) int32 {
	create := m.c.Xsqlite3_create_function_go
	switch kind {
	case aggregate:
		create = m.c.Xsqlite3_create_aggregate_function_go
	case window:
		create = m.c.Xsqlite3_create_window_function_go
	case scalar:
	}
	return m.withText(name, func(name int32) int32 { return create(db, name, arity, flags, id) })
}

// defineOp(db, name, kind, arity, id, deterministic, directOnly)
func defineOp(m *machine, c *hostcall.Call, db *connection) task {
	name, kind, arity, id := c.String(1), functionKind(c.String(2)), int32(c.Int(3)), max(int32(c.Int(4)), 1)
	flags := toInt(c.Bool(5))*deterministic | toInt(c.Bool(6))*directOnly
	m.callsBack = true
	return func() (any, error) {
		return nil, m.check(db.address, m.define(db.address, name, kind, arity, flags, id))
	}
}

// answer is what a script's callback gave.
type answer struct {
	value
	failed bool
}

// resume(failed, value) answers the latest request for a callback. The value of a failure is its message.
func resume(c *hostcall.Call) (any, error) {
	m := machineOf(c)
	if m.depth == 0 || m.depth > len(m.workers) {
		return nil, invalidState("no callback is under way")
	}
	given := answer{value{kind: typeNull}, c.Bool(0)}
	if m.arguments = readValues(m.arguments[:0], c, 1); len(m.arguments) > 0 {
		given.value = m.arguments[0]
	}
	m.workers[m.depth-1].answer = given
	return m.proceed()
}

// callScript makes the request [true, step, id, group, ...arguments]. group tells one aggregation from another.
func (m *machine) callScript(context int32, step string, group int32, args []int32) {
	const fuel = 200
	m.must(m.job.Burn(fuel))
	id := m.c.Xsqlite3_user_data(context)
	request := append(make([]any, 0, 4+len(args)), true, step, int(id), int(group))
	for _, arg := range args {
		converted, _ := m.toGuest(arg, id%2 == 1)
		request = append(request, converted)
	}
	switch given := m.ask(request); {
	case given.failed:
		m.setError(context, string(given.data))
	case step != "step" && step != "inverse":
		m.setResult(context, given.value)
	}
}

func (m *machine) argumentsAt(count, address int32) []int32 {
	args := make([]int32, count)
	for i := range args {
		args[i] = m.load(address + 4*int32(i))
	}
	return args
}

func (m *machine) Xgo_func(context, _, count, args int32) {
	m.callScript(context, "call", 0, m.argumentsAt(count, args))
}

func (m *machine) Xgo_step(context, group, _, count, args int32) {
	m.store(group, group) // Xgo_inverse is given only what the slot holds.
	if id := m.c.Xsqlite3_user_data(context); id < 0 {
		m.addToPercentile(context, id, group, m.argumentsAt(count, args))
	} else {
		m.callScript(context, "step", group, m.argumentsAt(count, args))
	}
}

func (m *machine) Xgo_inverse(context, group, count, args int32) {
	if m.c.Xsqlite3_user_data(context) < 0 {
		m.removeFromPercentile(group, m.argumentsAt(count, args))
	} else {
		m.callScript(context, "inverse", group, m.argumentsAt(count, args))
	}
}

func (m *machine) Xgo_value(context, group, _, final int32) {
	switch id := m.c.Xsqlite3_user_data(context); {
	case id < 0:
		m.percentileValue(context, id, group, final != 0)
	case final != 0:
		m.callScript(context, "final", group, nil)
	default:
		m.callScript(context, "value", group, nil)
	}
}

// Xgo_destroy has nothing to free, since the guest holds a script's functions.
func (*machine) Xgo_destroy(int32) {}

// authorize(db, on) turns the script's authorizer on or off.
func authorize(m *machine, c *hostcall.Call, db *connection) task {
	m.callsBack = true
	on := toInt(c.Bool(1))
	return func() (any, error) { return nil, m.check(db.address, m.c.Xsqlite3_set_authorizer_go(db.address, on)) }
}

func (m *machine) Xgo_authorizer(address, action, first, second, schema, inner int32) int32 {
	const deny = 1
	for _, db := range m.connections {
		if db.address != address {
			continue
		}
		request := []any{true, "authorize", db.id, int(action)}
		for _, text := range []int32{first, second, schema, inner} {
			request = append(request, m.textOrNull(text))
		}
		if given := m.ask(request); !given.failed {
			return int32(given.float)
		}
	}
	return deny
}
