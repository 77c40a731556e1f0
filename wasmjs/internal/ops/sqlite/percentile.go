package sqlite

import (
	"fmt"
	"math"
	"slices"
)

// Node's SQLite has these aggregates built in, and this build does not. The id of each is -1 less its index.
var percentileFunctions = []struct {
	name  string
	arity int32
	// whole is the second argument that asks for the largest value.
	whole    float64
	discrete bool
}{
	{"median", 1, 1, false}, {"percentile", 2, 100, false},
	{"percentile_cont", 2, 1, false}, {"percentile_disc", 2, 1, true},
}

// percentile is one aggregation.
type percentile struct {
	fraction float64
	values   []float64
	// sorted is set once a result has been asked for. From then on the values are kept in order.
	sorted bool
	// reserved is the memory that the job is charged for them.
	reserved int64
}

func (m *machine) definePercentiles(db int32) {
	for i, f := range percentileFunctions {
		m.define(db, f.name, window, f.arity, innocuous, int32(-1-i))
	}
}

func isNumber(kind int32) bool { return kind == typeInteger || kind == typeFloat }

func (m *machine) addToPercentile(context, id, group int32, args []int32) {
	f, fraction := percentileFunctions[-1-id], 0.5
	if len(args) == 2 {
		numeric := isNumber(m.c.Xsqlite3_value_numeric_type(args[1]))
		if fraction = m.c.Xsqlite3_value_double(args[1]) / f.whole; !numeric || fraction < 0 || fraction > 1 {
			const message = "the fraction argument to %s() is not between 0.0 and %.1f"
			m.setError(context, fmt.Sprintf(message, f.name, f.whole))
			return
		}
	}
	p := m.percentiles[group]
	if p == nil {
		p = &percentile{fraction: fraction}
		m.percentiles[group] = p
	}
	const tolerance = 0.001
	kind := m.c.Xsqlite3_value_type(args[0])
	switch {
	case math.Abs(fraction-p.fraction) > tolerance:
		m.setError(context, "the fraction argument to "+f.name+"() is not the same for all input rows")
	case kind == typeNull:
	case !isNumber(kind):
		m.setError(context, "input to "+f.name+"() is not numeric")
	case math.IsInf(m.c.Xsqlite3_value_double(args[0]), 0):
		m.setError(context, "Inf input to "+f.name+"()")
	default:
		m.insert(p, m.c.Xsqlite3_value_double(args[0]))
	}
}

func (m *machine) insert(p *percentile, number float64) {
	if len(p.values) == cap(p.values) {
		more := max(len(p.values), 16)
		m.must(m.job.Reserve(8 * int64(more)))
		p.values, p.reserved = slices.Grow(p.values, more), p.reserved+8*int64(more)
	}
	at := len(p.values)
	if p.sorted {
		at, _ = slices.BinarySearch(p.values, number)
		m.must(m.job.Burn(int64(len(p.values)-at) / 16))
	}
	p.values = slices.Insert(p.values, at, number)
}

func (m *machine) sort(p *percentile) {
	if !p.sorted {
		const fuelPerValue = 20
		m.must(m.job.BurnStep(fuelPerValue * int64(len(p.values))))
		slices.Sort(p.values)
		p.sorted = true
	}
}

func (m *machine) removeFromPercentile(group int32, args []int32) {
	if p := m.percentiles[group]; p != nil && isNumber(m.c.Xsqlite3_value_type(args[0])) {
		m.sort(p)
		if at, found := slices.BinarySearch(p.values, m.c.Xsqlite3_value_double(args[0])); found {
			m.must(m.job.Burn(int64(len(p.values)-at) / 16))
			p.values = slices.Delete(p.values, at, at+1)
		}
	}
}

func (m *machine) percentileValue(context, id, group int32, final bool) {
	p := m.percentiles[group]
	if p == nil {
		return
	}
	if final {
		delete(m.percentiles, group)
		m.job.Release(p.reserved)
	}
	if len(p.values) == 0 {
		return
	}
	m.sort(p)
	place := p.fraction * float64(len(p.values)-1)
	low, high := p.values[int(place)], p.values[int(math.Ceil(place))]
	if percentileFunctions[-1-id].discrete {
		high = low
	}
	// The conversion keeps the product from being fused with the sum, which would round differently.
	m.c.Xsqlite3_result_double(context, low+float64((high-low)*(place-math.Floor(place))))
}
