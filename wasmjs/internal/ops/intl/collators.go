package intl

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/collation"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// collators are those of one job. Scripts make one for each comparison, so equal ones are shared.
type collators struct {
	handles  map[collation.Settings]int
	settings []collation.Settings
	// open has the collators that have been used, by handle.
	open map[int]*collation.Collator
}

// Successor returns the state for a job that inherits this one's heap, in which the handles must mean the same.
func (all *collators) Successor() any {
	return &collators{handles: maps.Clone(all.handles), settings: slices.Clone(all.settings)}
}

// collator returns the collator whose handle is the first argument.
func collator(c *hostcall.Call) (*collation.Collator, error) {
	all, handle := hostcall.State[collators](c.Job), c.Int(0)
	if found := all.open[handle]; found != nil {
		return found, nil
	}
	if handle < 0 || handle >= len(all.settings) {
		panic(hostcall.BadArgument("argument 0 must be a collator"))
	}
	if err := c.Reserve(collatorSize); err != nil {
		return nil, err
	}
	if all.open == nil {
		all.open = map[int]*collation.Collator{}
	}
	all.open[handle] = collation.New(all.settings[handle])
	return all.open[handle], c.Burn(collatorFuel)
}

const (
	// collatorSize is about what a collator takes with its buffers.
	collatorSize = 16 << 10
	collatorFuel = 4000
	// maxComparedSize bounds one comparison, which cannot be interrupted.
	maxComparedSize = 1 << 20
)

func openCollator(c *hostcall.Call) (any, error) {
	var settings collation.Settings
	name(c, 0)
	c.JSON(0, &settings)
	all := hostcall.State[collators](c.Job)
	if handle, ok := all.handles[settings]; ok {
		return handle, nil
	}
	if err := c.Reserve(2 * maxNameLength); err != nil {
		return nil, err
	}
	if all.handles == nil {
		all.handles = map[collation.Settings]int{}
	}
	all.handles[settings], all.settings = len(all.settings), append(all.settings, settings)
	return all.handles[settings], c.Burn(lookupFuel)
}

func compare(c *hostcall.Call) (any, error) {
	chosen, err := collator(c)
	if err != nil {
		return nil, err
	}
	a, b := c.String(1), c.String(2)
	size := int64(len(a) + len(b))
	order := chosen.CompareASCII(a, b)
	if order != 0 || (a == b && !strings.ContainsRune(a, utf8.RuneError)) {
		return order, c.Burn(size)
	}
	if size > maxComparedSize {
		return nil, unsupported("Intl.Collator and localeCompare on more than %d KiB of text", maxComparedSize>>10)
	}
	if size > 1024 {
		if err := c.Reserve(collation.MostMemoryPerByte * size); err != nil {
			return nil, err
		}
		defer c.Release(collation.MostMemoryPerByte * size)
	}
	if err := c.BurnStep(12 * size); err != nil {
		return nil, err
	}
	return chosen.Compare(codePoints(c, 1, a), codePoints(c, 2, b)), nil
}

// codePoints returns the text of argument i with its lone surrogates, which its UTF-8 form has lost.
func codePoints(c *hostcall.Call, i int, text string) []rune {
	if !strings.ContainsRune(text, utf8.RuneError) {
		return []rune(text)
	}
	points := []rune(text)
	c.Units(i, func(original units.String) {
		rest := original.AppendUTF16(nil)
		for place, r := range points {
			if r == utf8.RuneError {
				points[place] = rune(binary.LittleEndian.Uint16(rest))
			}
			rest = rest[2*utf16.RuneLen(r):]
		}
	})
	return points
}
