package intl

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The host may have no zone database.

	"github.com/jsandbox/jsandbox/wasmjs/internal/dates"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

type zone struct {
	id     string
	family string
	since  int    // the first year in which it always had its family's names
	rules  string // the zone whose history it has

	once     sync.Once
	location *time.Location
	err      error
}

type zones struct {
	// byName has every accepted name, in lower case.
	byName func() map[string]*zone
}

func newZones(facts *library) zones {
	return zones{sync.OnceValue(func() map[string]*zone {
		byName := map[string]*zone{}
		each := func(table string, visit func(key, item string)) {
			for key, list := range facts.section(table).facts {
				for item := range strings.SplitSeq(list, " | ") {
					visit(key, item)
				}
			}
		}
		each("zones", func(family, item string) {
			id, year, _ := strings.Cut(item, " ")
			since, err := strconv.Atoi(year)
			if err != nil {
				since = 1970
			}
			byName[strings.ToLower(id)] = &zone{id: id, family: family, since: since, rules: id}
		})
		each("zone-links", func(rules, id string) { byName[strings.ToLower(id)].rules = rules })
		each("zone-aliases", func(id, alias string) { byName[strings.ToLower(alias)] = byName[strings.ToLower(id)] })
		return byName
	})}
}

func (z zones) find(c *hostcall.Call) (any, error) {
	found := z.byName()[strings.ToLower(c.String(0))]
	if found == nil {
		return nil, nil
	}
	return []any{found.id, found.family, found.since}, nil
}

// ids lists the zones that are named for a place.
func (z zones) ids(c *hostcall.Call) (any, error) {
	var ids []string
	for _, found := range z.byName() {
		if strings.Contains(found.id, "/") && !strings.HasPrefix(found.id, "Etc/") {
			ids = append(ids, found.id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), c.Burn(50 * int64(len(ids)))
}

// at reads a zone's name and a time in milliseconds.
func (z zones) at(c *hostcall.Call) (*zone, time.Time, error) {
	found := z.byName()[strings.ToLower(name(c, 0))]
	if found == nil {
		panic(hostcall.BadArgument("argument 0 must be a time zone"))
	}
	found.once.Do(func() { found.location, found.err = time.LoadLocation(found.rules) })
	if found.err != nil {
		return nil, time.Time{}, unsupported("the time zone '%s'", found.id)
	}
	return found, time.UnixMilli(int64(c.Int(1))).In(found.location), nil
}

func (z zones) offset(c *hostcall.Call) (any, error) {
	found, at, err := z.at(c)
	if err != nil {
		return nil, err
	}
	return dates.Offset(found.location, at.Unix()), nil
}

func (z zones) isDaylightTime(c *hostcall.Call) (any, error) {
	found, at, err := z.at(c)
	if err != nil {
		return nil, err
	}
	// The database counts Ireland's winter as the exception, where locales name its summer.
	if found.id == "Europe/Dublin" && at.Year() > 1971 {
		return dates.Offset(found.location, at.Unix()) > 0, nil
	}
	return at.IsDST(), nil
}

func localZone(c *hostcall.Call) (any, error) {
	switch local := hostcall.State[hostcall.Zone](c.Job); {
	case local.Name == "":
		return "UTC", nil
	case local.Location == nil:
		return nil, unsupported("the time zone '%.100s' in process.env.TZ", local.Name)
	default:
		return local.Name, nil
	}
}
