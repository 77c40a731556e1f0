package sqlite

import (
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// Values cross as JavaScript's own, but for BigInts, which a host call cannot carry. From the guest, one comes as
// the two arguments true and its digits. To the guest, it goes as an array that holds its digits.

// These are SQLite's fundamental types.
const (
	typeInteger = 1 + iota
	typeFloat
	typeText
	typeBlob
	typeNull
)

// value is one that the guest has given. Its data may be the guest's own memory.
type value struct {
	kind    int32
	integer int64
	float   float64
	data    []byte
}

// readValues appends the values in the arguments from first on.
func readValues(to []value, c *hostcall.Call, first int) []value {
	for i := first; i < c.Args.Len(); i++ {
		v := value{kind: typeNull}
		if number, ok := c.Args.Number(i); ok {
			v = value{kind: typeFloat, float: number}
		} else if text, ok := c.Args.String(i); ok {
			v = value{kind: typeText, data: units.BytesOf(text)}
		} else if blob, ok := c.Args.Bytes(i); ok {
			v = value{kind: typeBlob, data: blob}
		} else if c.Bool(i) {
			i++
			v.kind = typeInteger
			v.integer, _ = strconv.ParseInt(c.String(i), 10, 64) // The guest has checked its range.
		}
		to = append(to, v)
	}
	return to
}

func (m *machine) bindValue(stmt, index int32, v value) int32 {
	switch v.kind {
	case typeInteger:
		return m.c.Xsqlite3_bind_int64(stmt, index, v.integer)
	case typeFloat:
		return m.c.Xsqlite3_bind_double(stmt, index, v.float)
	case typeText:
		return m.c.Xsqlite3_bind_text_go(stmt, index, m.place(v.data), int64(len(v.data)))
	case typeBlob:
		return m.c.Xsqlite3_bind_blob_go(stmt, index, m.place(v.data), int64(len(v.data)))
	}
	return m.c.Xsqlite3_bind_null(stmt, index)
}

func (m *machine) setResult(context int32, v value) {
	switch v.kind {
	case typeInteger:
		m.c.Xsqlite3_result_int64(context, v.integer)
	case typeFloat:
		m.c.Xsqlite3_result_double(context, v.float)
	case typeText:
		m.c.Xsqlite3_result_text_go(context, m.place(v.data), int64(len(v.data)))
	case typeBlob:
		m.c.Xsqlite3_result_blob_go(context, m.place(v.data), int64(len(v.data)))
	default:
		m.c.Xsqlite3_result_null(context)
	}
}

func (m *machine) setError(context int32, message string) {
	m.withText(message, func(text int32) int32 {
		m.c.Xsqlite3_result_error(context, text, -1)
		return 0
	})
}

func integerToGuest(n int64, asBigInt bool) any {
	const largestSafe = 1<<53 - 1
	if asBigInt || n > largestSafe || n < -largestSafe {
		return []any{strconv.FormatInt(n, 10)}
	}
	return float64(n)
}

// toGuest converts an sqlite3_value, and returns its size too. It copies, since SQLite's memory may be revoked.
func (m *machine) toGuest(v int32, asBigInt bool) (any, int) {
	kind := m.c.Xsqlite3_value_type(v)
	switch kind {
	case typeInteger:
		return integerToGuest(m.c.Xsqlite3_value_int64(v), asBigInt), 0
	case typeFloat:
		return m.c.Xsqlite3_value_double(v), 0
	case typeNull:
		return hostcall.Null{}, 0
	}
	var address int32
	if kind == typeText {
		address = m.c.Xsqlite3_value_text(v)
	} else {
		address = m.c.Xsqlite3_value_blob(v)
	}
	data := m.bytes(address, m.c.Xsqlite3_value_bytes(v))
	copied, err := m.call.Buffer(len(data))
	m.must(err)
	if copied = append(copied, data...); kind == typeText {
		return units.TextOf(copied), len(data)
	}
	return copied, len(data)
}
