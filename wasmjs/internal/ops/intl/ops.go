// Package intl is the host's side of Intl: tables of locale facts, time zones, plural rules,
// collation, text boundaries and display names. The formatting itself is in assets/node/internal/intl.
package intl

import (
	"fmt"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Ops returns the package's host functions. They share tables, which are read when first needed.
func Ops() map[string]hostcall.Op {
	facts := &library{}
	zones := newZones(facts)
	return map[string]hostcall.Op{
		"intl.fact":             facts.find,
		"intl.zone":             zones.find,
		"intl.zoneIDs":          zones.ids,
		"intl.zoneOffset":       zones.offset,
		"intl.isDaylightTime":   zones.isDaylightTime,
		"intl.localZone":        localZone,
		"intl.plural":           pluralCategory,
		"intl.pluralCategories": pluralCategories,
		"intl.collator":         openCollator,
		"intl.compare":          compare,
		"intl.segments":         segments,
		"intl.changeCase":       changeCase,
		"intl.displayName":      displayName,
		"intl.likelySubtags":    likelySubtags,
	}
}

// maxNameLength bounds locale tags, keys and codes, all of which are far shorter.
const maxNameLength = 256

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

func changeCase(c *hostcall.Call) (any, error) {
	text, tag := c.String(0), language.Make(name(c, 1))
	size := 4 * int64(len(text))
	if err := c.Reserve(size); err != nil {
		return nil, err
	}
	defer c.Release(size)
	if err := c.Burn(size); err != nil {
		return nil, err
	}
	if c.Bool(2) {
		return cases.Upper(tag).String(text), nil
	}
	return cases.Lower(tag).String(text), nil
}
