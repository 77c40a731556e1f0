package sqlite

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// The build takes the modifiers 'localtime' and 'utc' to mean the host's time zone, which a script must not see.
// So a call that has them is made again on a connection of our own, with offsets in the script's zone in their place.

var dateFunctions = []string{"date", "time", "datetime", "julianday", "unixepoch", "strftime"}

type dates struct {
	db int32
	// calls holds a statement for each function and number of arguments.
	calls map[dateCall]int32
}

type dateCall struct {
	name  string
	arity int
}

// inScriptsZone wraps a date function.
func (m *machine) inScriptsZone(name string, original builtin) builtin {
	first := toInt(name == "strftime") // Its time value comes after the format.
	return func(context, count, args int32) {
		for i := first + 1; i < count; i++ {
			if isZoneModifier(m.keyword(m.load(args + 4*i))) {
				m.callWithOffsets(context, name, int(first), m.argumentsAt(count, args))
				return
			}
		}
		original(context, count, args)
	}
}

func isZoneModifier(word string) bool { return word == "localtime" || word == "utc" }

// dateArgument is an sqlite3_value or, in place of one, a modifier.
type dateArgument struct {
	value    int32
	modifier string
}

// original calls a built-in function. Its result lasts until the next call.
func (m *machine) original(name string, args []dateArgument) (result int32) {
	d, call := &m.dates, dateCall{name, len(args)}
	var err error
	if d.db == 0 {
		d.db, err = m.openDatabase(":memory:", openReadWrite)
		m.must(err)
		d.calls = map[dateCall]int32{}
	}
	if d.calls[call] == 0 {
		parameters := strings.TrimSuffix(strings.Repeat("?,", len(args)), ",")
		d.calls[call], err = m.compile(d.db, "SELECT "+name+"("+parameters+")")
		m.must(err)
	}
	stmt := d.calls[call]
	m.c.Xsqlite3_reset(stmt)
	for i, arg := range args {
		if arg.modifier == "" {
			m.c.Xsqlite3_bind_value(stmt, int32(i+1), arg.value)
		} else {
			m.bindValue(stmt, int32(i+1), value{kind: typeText, data: []byte(arg.modifier)})
		}
	}
	m.c.Xsqlite3_step(stmt)
	return m.c.Xsqlite3_column_value(stmt, 0)
}

// keyword returns a short text value in lower case, and "" for any other.
func (m *machine) keyword(v int32) string {
	const longest = 80
	if m.c.Xsqlite3_value_type(v) != typeText || m.c.Xsqlite3_value_bytes(v) > longest {
		return ""
	}
	word, _, _ := strings.Cut(string(m.bytes(m.c.Xsqlite3_value_text(v), m.c.Xsqlite3_value_bytes(v))), "\x00")
	return strings.ToLower(word)
}

// isUTC reports whether a time value says which instant it is, so that the modifier 'utc' leaves it alone.
func isUTC(text string) bool {
	text = strings.TrimSpace(text)
	hasOffset := len(text) > 10 && strings.ContainsAny(text[len(text)-6:][:1], "+-") && text[len(text)-3] == ':'
	return text == "now" || strings.HasPrefix(text, "subsec") || strings.HasSuffix(text, "z") || hasOffset
}

// callWithOffsets calls a date function whose time value is values[first].
func (m *machine) callWithOffsets(context int32, name string, first int, values []int32) {
	args := make([]dateArgument, len(values))
	var last string // the latest of the two modifiers
	for i, v := range values {
		args[i].value = v
		if i <= first {
			continue
		}
		word := m.keyword(v)
		if !isZoneModifier(word) {
			continue
		}
		offset := 0
		if word != last && (word == "localtime" || last != "" || !isUTC(m.keyword(values[first]))) {
			offset = m.zoneOffset(m.c.Xsqlite3_value_int64(m.original("unixepoch", args[first:i])), word == "utc")
		}
		args[i].modifier, last = fmt.Sprintf("%+d seconds", offset), word
	}
	m.c.Xsqlite3_result_value(context, m.original(name, args))
}

// zoneOffset returns the seconds that turn a time in UTC into the script's local time, or the other way round.
func (m *machine) zoneOffset(seconds int64, toUTC bool) int {
	zone, at := cmp.Or(hostcall.State[hostcall.Zone](m.job).Location, time.UTC), time.Unix(seconds, 0).UTC()
	if !toUTC {
		_, offset := at.In(zone).Zone()
		return offset
	}
	local := time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, zone)
	return int(local.Unix() - seconds)
}

func (m *machine) Xgo_current_time_64(_, out int32) int32 {
	const unixEpoch = 210866760000000 // in milliseconds since the Julian one
	if m.now.IsZero() {
		m.now = time.Now()
	}
	m.store64(out, unixEpoch+m.now.UnixMilli())
	return codeOK
}
