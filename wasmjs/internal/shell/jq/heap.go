package jq

import (
	"slices"
	"unsafe"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// A value is nil, a bool, a float64, a *literal, a string, an *array or an *object.

// literal is a number that is printed as it was written, such as 1.0 or a 64-bit ID.
type literal struct {
	number float64
	text   string
}

// container is what arrays and objects have in common. Its fields are readings of the heap's clock.
type container struct {
	// owner is the edit that may still change the container, and counted the census that last met it.
	born, owner, counted int
}

type array struct {
	container
	items []any
}

// object keeps its keys in the order of their arrival.
type object struct {
	container
	entries []entry
	// index is made once a large object has been searched often.
	index    map[string]int
	searches int
}

type entry struct {
	key   string
	value any
}

// heap charges for values. Go does not tell when one is freed, so each is charged when it is made, and now
// and then a census of what the roots reach gives back the rest. A new value is a root until the filter that
// made it returns. By then its continuation has run, and whatever keeps the value is a root itself.
type heap struct {
	roots              []any
	charged, threshold int
	clock              int
}

const (
	containerSize, itemSize, entrySize, indexSize = 80, 32, 64, 48
	// maxNesting bounds the depth of values.
	maxNesting = 10_000
)

func (e *engine) root(v any) any {
	e.roots = append(e.roots, v)
	return v
}

func (e *engine) drop(mark int) {
	if mark < len(e.roots) {
		clear(e.roots[mark:])
		e.roots = e.roots[:mark]
	}
}

func (e *engine) tick() int {
	e.clock++
	return e.clock
}

// charge comes before an allocation.
func (e *engine) charge(bytes int) {
	const leastGarbage = 2 << 20
	if e.charged+bytes > max(e.threshold, leastGarbage) {
		c := census{engine: e, now: e.tick(), large: map[*byte]bool{}}
		live := 16 * len(e.roots)
		for _, v := range e.roots {
			live += c.size(v, 0)
		}
		e.Keep(live - e.charged)
		room := int(e.Machine.Limits.Memory) - live
		e.charged, e.threshold = live, live+max(leastGarbage, live/8, min(live, room/2))
	}
	e.Keep(bytes)
	e.Scan(bytes)
	e.charged += bytes
}

type census struct {
	*engine
	now int
	// large has the long strings that have been counted. A short one counts wherever it is used.
	large map[*byte]bool
}

func (c *census) textSize(text string) int {
	if len(text) >= 256 {
		if c.large[unsafe.StringData(text)] {
			return 0
		}
		c.large[unsafe.StringData(text)] = true
	}
	return len(text)
}

func (c *census) size(v any, depth int) (size int) {
	switch c.nest(depth); v := v.(type) {
	case string:
		return c.textSize(v)
	case *literal:
		return 32 + c.textSize(v.text)
	case *array:
		if v.counted != c.now {
			v.counted, size = c.now, containerSize+itemSize*cap(v.items)
			for _, inner := range v.items {
				size += c.size(inner, depth+1)
			}
		}
	case *object:
		if v.counted != c.now {
			v.counted, size = c.now, containerSize+entrySize*cap(v.entries)+indexSize*len(v.index)
			for _, inner := range v.entries {
				size += c.textSize(inner.key) + c.size(inner.value, depth+1)
			}
		}
	}
	return size
}

// nest pays for one step of a walk through a value.
func (e *engine) nest(depth int) {
	if e.Burn(2); depth > maxNesting {
		e.TooDeep("a value of jq is", maxNesting)
	}
}

// text returns a copy of a string as a value.
func (e *engine) text(s string) any {
	e.charge(len(s) + 16)
	return e.root(e.Clone(s))
}

// take frees a buffer, and returns its content as a value.
func (e *engine) take(b *proc.Buffer) any {
	mark := e.Mark()
	s := b.Take()
	e.Release(mark)
	e.charge(len(s) + 16)
	return e.root(s)
}

func (e *engine) newArray(room int) *array {
	e.charge(containerSize + proc.Times(itemSize, room))
	a := &array{container{born: e.clock}, make([]any, 0, room)}
	e.root(a)
	return a
}

func (e *engine) arrayOf(items ...any) *array {
	a := e.newArray(len(items))
	a.items = append(a.items, items...)
	return a
}

func (e *engine) push(a *array, items ...any) {
	if needed := len(a.items) + len(items); needed > cap(a.items) {
		room := max(needed, cap(a.items)+cap(a.items)/2, 4)
		e.charge(itemSize * (room - cap(a.items)))
		a.items = proc.Enlarge(e.Budget, a.items, room)
	}
	e.Burn(len(items))
	a.items = append(a.items, items...)
}

func (e *engine) newObject(room int) *object {
	e.charge(containerSize + entrySize*room)
	o := &object{container: container{born: e.clock}, entries: make([]entry, 0, room)}
	e.root(o)
	return o
}

// objectOf takes keys and values in turn.
func (e *engine) objectOf(pairs ...any) *object {
	o := e.newObject(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		e.set(o, pair[0].(string), pair[1])
	}
	return o
}

func (e *engine) find(o *object, key string) (position int, found bool) {
	if o.searches++; o.index == nil && len(o.entries) > 16 && o.searches > 16 {
		e.charge(indexSize * len(o.entries))
		o.index = make(map[string]int, len(o.entries))
		for i, known := range o.entries {
			e.Scan(100 + len(known.key))
			o.index[known.key] = i
		}
	}
	if o.index != nil {
		e.Scan(100 + len(key))
		position, found = o.index[key]
		return position, found
	}
	e.Scan((8 + len(key)/4) * len(o.entries))
	position = slices.IndexFunc(o.entries, func(known entry) bool { return known.key == key })
	return position, position >= 0
}

func (e *engine) get(o *object, key string) any {
	if position, found := e.find(o, key); found {
		return o.entries[position].value
	}
	return nil
}

func (e *engine) set(o *object, key string, value any) {
	if position, found := e.find(o, key); found {
		o.entries[position].value = value
		return
	}
	if had := cap(o.entries); len(o.entries) == had {
		e.charge(entrySize * (had/2 + 2))
		o.entries = proc.Enlarge(e.Budget, o.entries, had+had/2+2)
	}
	if o.index != nil {
		e.charge(indexSize)
		o.index[key] = len(o.entries)
	}
	o.entries = append(o.entries, entry{key, value})
}

// ownArray returns an array, or a copy of it, that an edit may change. An edit of 0 always gets a copy.
func (e *engine) ownArray(a *array, edit int) *array {
	if edit == 0 || a.owner != edit {
		a = e.arrayOf(a.items...)
		a.owner = edit
	}
	return a
}

func (e *engine) ownObject(o *object, edit int) *object {
	if edit == 0 || o.owner != edit {
		entries := o.entries
		o = e.newObject(len(entries))
		o.entries, o.owner = append(o.entries, entries...), edit
	}
	return o
}

// mayHold reports whether a value might have in it a container that an edit owns.
func (e *engine) mayHold(v any, edit int) bool {
	patience := 2000
	var visit func(v any) bool
	visit = func(v any) bool {
		e.Burn(1)
		switch patience--; v := v.(type) {
		case *array:
			return v.born >= edit && (v.owner == edit || patience < 0 || slices.ContainsFunc(v.items, visit))
		case *object:
			return v.born >= edit && (v.owner == edit || patience < 0 ||
				slices.ContainsFunc(v.entries, func(inner entry) bool { return visit(inner.value) }))
		}
		return false
	}
	return visit(v)
}
