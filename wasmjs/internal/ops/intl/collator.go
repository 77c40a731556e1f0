package intl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// collatorSettings are the resolved options of an Intl.Collator, in their order.
type collatorSettings struct {
	Locale            string `json:"locale"`
	Usage             string `json:"usage"`
	Sensitivity       string `json:"sensitivity"`
	IgnorePunctuation bool   `json:"ignorePunctuation"`
	Collation         string `json:"collation"`
	Numeric           bool   `json:"numeric"`
	CaseFirst         string `json:"caseFirst"`
}

// collatorRequest is what a script asked for. What it left out is the locale's to choose.
type collatorRequest struct {
	collatorSettings
	IgnorePunctuation *bool `json:"ignorePunctuation"`
}

type collatorChoice struct {
	collatorSettings
	// HasCollation tells whether the locale has the collation that was asked for. Others are ignored.
	HasCollation bool `json:"hasCollation"`
	order        *section
}

func (asked collatorRequest) resolve() (collatorChoice, error) {
	chosen := collatorChoice{collatorSettings: asked.collatorSettings}
	chosen.Collation = "default"
	lang, _, _ := strings.Cut(asked.Locale, "-")
	usual, ok := findOrder(asked.Locale, "")
	order := usual
	switch {
	case asked.Usage == "search":
		order, ok = findOrder(asked.Locale, "/search")
	case slices.Contains(strings.Fields("emoji eor "+orders()["collations"].facts[lang]), asked.Collation):
		order, ok = findOrder(asked.Locale, "/"+asked.Collation)
		chosen.HasCollation = true
		if order != usual {
			chosen.Collation = asked.Collation
		}
	}
	if !ok {
		return chosen, unsupported("the locale '%s' with usage '%s' and collation '%s' in Intl.Collator",
			asked.Locale, asked.Usage, cmp.Or(asked.Collation, "default"))
	}
	chosen.order = order
	chosen.CaseFirst = cmp.Or(asked.CaseFirst, order.facts["caseFirst"], "false")
	chosen.IgnorePunctuation = order.facts["ignorePunctuation"] == "true"
	if asked.IgnorePunctuation != nil {
		chosen.IgnorePunctuation = *asked.IgnorePunctuation
	}
	return chosen, nil
}

// collators are those of one job. Scripts make one for each comparison, so equal ones are shared.
type collators struct {
	handles map[collatorChoice]int
	open    []*collator
}

// collatorSize is about what the library's collator and its buffers take.
const collatorSize = 32 << 10

// maxComparedSize bounds one comparison, which cannot be interrupted.
const maxComparedSize = 256 << 10

func openCollator(c *hostcall.Call) (any, error) {
	var asked collatorRequest
	name(c, 0)
	c.JSON(0, &asked)
	chosen, err := asked.resolve()
	if err != nil {
		return nil, err
	}
	all := hostcall.State[collators](c.Job)
	handle, ok := all.handles[chosen]
	if !ok {
		if err := c.Reserve(collatorSize); err != nil {
			return nil, err
		}
		if all.handles == nil {
			all.handles = map[collatorChoice]int{}
		}
		handle = len(all.open)
		all.handles[chosen], all.open = handle, append(all.open, newCollator(chosen))
	}
	return struct {
		collatorChoice
		Handle int `json:"handle"`
	}{chosen, handle}, nil
}

func compare(c *hostcall.Call) (any, error) {
	open, handle := hostcall.State[collators](c.Job).open, c.Int(0)
	if handle < 0 || handle >= len(open) {
		panic(hostcall.BadArgument("argument 0 must be a collator"))
	}
	a, b := c.String(1), c.String(2)
	size := int64(len(a) + len(b))
	if size > maxComparedSize {
		return nil, unsupported("Intl.Collator and localeCompare on more than %d KiB of text", maxComparedSize>>10)
	}
	if size > 1024 {
		// Sort keys, and the collation elements behind them, are many times the size of a text.
		if err := c.Reserve(64 * size); err != nil {
			return nil, err
		}
		defer c.Release(64 * size)
	}
	if err := c.Burn(16 * size); err != nil {
		return nil, err
	}
	chosen := open[handle]
	if chosen.size > chosen.reserved {
		if err := c.Reserve(collatorSize); err != nil {
			return nil, err
		}
		chosen.reserved += collatorSize
	}
	if size > 16<<10 {
		// The library keeps its buffers at their largest.
		defer func() { chosen.buffer, chosen.keys = collate.Buffer{}, collate.New(language.Make(chosen.table)) }()
	}
	return chosen.compare(a, b)
}

func newCollator(chosen collatorChoice) *collator {
	order := newTailoring(chosen.Locale, chosen.order)
	order.searching = chosen.Usage == "search"
	c := &collator{settings: chosen.collatorSettings, tailoring: order, keys: collate.New(language.Make(order.table))}
	c.weighASCII()
	return c
}
