// Package intl has the host functions behind Intl. The guest's side, in assets/node/internal/intl, reads the options
// and lays out numbers, lists and names from the tables. Dates, collation, plural rules and text boundaries need more
// data or more speed than the guest has, so the packages under wasmjs/internal/intl do them.
package intl

import (
	"fmt"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/plural"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Ops returns the package's host functions.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"intl.lookup":           lookup,
		"intl.lookupPairs":      lookupPairs,
		"intl.hourLetter":       hourLetter,
		"intl.plural":           pluralCategory,
		"intl.pluralCategories": pluralCategories,
		"intl.zone":             findZone,
		"intl.localZone":        localZone,
		"intl.localZoneName":    localZoneName,
		"intl.datePattern":      datePattern,
		"intl.formatDate":       formatDate,
		"intl.dateParts":        dateParts,
		"intl.dateRangeParts":   dateRangeParts,
		"intl.collator":         openCollator,
		"intl.compare":          compare,
		"intl.segments":         segments,
		"intl.changeCase":       changeCase,
	}
}

// maxNameLength bounds locale tags, keys and settings, all of which are far shorter.
const maxNameLength = 512

func name(c *hostcall.Call, i int) string {
	text := c.String(i)
	if len(text) > maxNameLength {
		panic(hostcall.BadArgument(fmt.Sprintf("argument %d is too long for a name", i)))
	}
	return text
}

func unsupported(format string, args ...any) error {
	return job.Errorf(job.CodeUnsupported, format, args...)
}

// lookupFuel is the price of reading a table.
const lookupFuel = 200

func table(c *hostcall.Call) *tables.Table {
	found := tables.Named(name(c, 0))
	if found == nil {
		panic(hostcall.BadArgument("argument 0 must be a table"))
	}
	return found
}

// lookup takes a table, a locale and a key. A key that is too long to be one, as a script's code can be, has no value.
func lookup(c *hostcall.Call) (any, error) {
	if key := c.String(2); len(key) <= maxNameLength {
		if value := table(c).Get(name(c, 1), key); value != "" {
			return value, c.Burn(lookupFuel)
		}
	}
	return nil, c.Burn(lookupFuel)
}

// lookupPairs is like lookup for values whose columns are inherited one by one. It gives an object.
func lookupPairs(c *hostcall.Call) (any, error) {
	values := map[string]string{}
	for _, pair := range table(c).Pairs(name(c, 1), name(c, 2)) {
		values[pair.Name] = pair.Value
	}
	return values, c.Burn(lookupFuel * int64(1+len(values)))
}

func hourLetter(c *hostcall.Call) (any, error) {
	return string(tables.HourLetter(name(c, 0))), c.Burn(lookupFuel)
}

func pluralCategory(c *hostcall.Call) (any, error) {
	number := plural.Number{Integer: c.String(2), Fraction: c.String(3), Exponent: c.Int(4)}
	fuel := lookupFuel + int64(len(number.Integer)+len(number.Fraction))
	return plural.For(name(c, 0), c.Bool(1)).Category(number), c.Burn(fuel)
}

func pluralCategories(c *hostcall.Call) (any, error) {
	return plural.For(name(c, 0), c.Bool(1)).Categories(), c.Burn(lookupFuel)
}

func changeCase(c *hostcall.Call) (any, error) {
	text, tag := c.String(0), language.Make(name(c, 1))
	size := 4 * int64(len(text))
	if err := c.Reserve(size); err != nil {
		return nil, err
	}
	defer c.Release(size)
	if err := c.BurnStep(size); err != nil {
		return nil, err
	}
	if c.Bool(2) {
		return cases.Upper(tag).String(text), nil
	}
	return cases.Lower(tag).String(text), nil
}
