package text

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// record is a line of the input. rank orders most pairs by the first key without a look at their text.
type record struct {
	rank        uint64
	start, size uint32
}

type sorter struct {
	p    *proc.Process
	keys []sortKey
	// separator is empty if blanks separate the fields.
	separator string
	// lastResort is the sign of the comparison of whole lines that breaks ties, or 0.
	lastResort int
	text       string
	seed       maphash.Seed
}

const orderLetters = "bdfghMnRrV"

func sortLines(p *proc.Process) {
	p.Failure = 2
	o := p.Options("b|ignore-leading-blanks d|dictionary-order f|ignore-case g|general-numeric-sort " +
		"h|human-numeric-sort M|month-sort n|numeric-sort R|random-sort r|reverse V|version-sort k|key= " +
		"t|field-separator= u|unique s|stable o|output= c|check C m|merge z|zero-terminated S|buffer-size= " +
		"T|temporary-directory= parallel=")
	s := sorter{p: p, separator: strings.Replace(o.Value("t", ""), `\0`, "\x00", 1), seed: maphash.MakeSeed()}
	if len(s.separator) > 1 {
		p.Fatal("multi-character tab '%s'", s.separator)
	}
	global := ""
	for _, letter := range strings.Split(orderLetters, "") {
		if o.Has(letter) {
			global += letter
		}
	}
	for _, text := range o.All("k") {
		s.keys = append(s.keys, parseKey(p, text, global))
	}
	if len(s.keys) == 0 {
		s.keys = []sortKey{parseKey(p, "1", global)}
	}
	if !o.Has("u", "s") {
		s.lastResort = map[bool]int{false: 1, true: -1}[o.Has("r")]
	}
	end := o.LineEnd("z")
	records := s.read(o.Operands, end)
	if o.Has("c", "C") {
		s.check(records, o)
		return
	}
	s.sort(records, 0, 56)
	if o.Has("o") {
		output, err := p.Create(o.Value("o", ""))
		if err != nil {
			p.Fatal("open failed: %s: %v", o.Value("o", ""), err)
		}
		p.Stdout = output.Writer()
	}
	unique := o.Has("u")
	for i, r := range records {
		if !unique || i == 0 || s.compare(records[i-1], r) != 0 {
			p.Print(s.text[r.start : r.start+r.size+1])
		}
	}
}

func (s *sorter) read(names []string, end byte) []record {
	p, all := s.p, proc.Buffer{Budget: s.p.Budget}
	p.EachInput(names, func(file *proc.File) {
		all.Grow(file.Size() + 1)
		for chunk := range file.Chunks {
			all.Add(chunk)
		}
		if n := len(all.Bytes); n > 0 && all.Bytes[n-1] != end {
			all.AddByte(end)
		}
	})
	if p.Status != 0 {
		panic(proc.Exit(p.Status))
	}
	if s.text = all.View(); len(s.text) >= math.MaxUint32 {
		p.Lacks("sorting more than 4 GiB")
	}
	count := strings.Count(s.text, string(end))
	p.Hold(16 * count)
	records := make([]record, count)
	for i, start := 0, 0; i < count; i++ {
		size := strings.IndexByte(s.text[start:], end)
		p.Scan(160 + size)
		records[i] = record{s.rank(s.text[start:start+size], 0), uint32(start), uint32(size)}
		start += size + 1
	}
	return records
}

func (s *sorter) check(records []record, o *proc.Options) {
	for i := 1; i < len(records); i++ {
		if order := s.compare(records[i-1], records[i]); order > 0 || order == 0 && o.Has("u") {
			if s.p.Status = 1; o.Has("c") {
				s.p.Note("%s:%d: disorder: %s", append(o.Operands, "-")[0], i+1, s.line(records[i]))
			}
			return
		}
	}
}

func (s *sorter) line(r record) string { return s.text[r.start : r.start+r.size] }

// rank returns a number that never orders two lines against their first key. A key that is text is
// read from offset on.
func (s *sorter) rank(line string, offset int) (rank uint64) {
	key := &s.keys[0]
	switch text := key.of(s.p, line, s.separator); {
	case key.order == 'n' || key.order == 'g':
		f := key.number(text)
		if rank = math.Float64bits(f); f >= 0 {
			rank |= 1 << 63
		} else {
			rank = ^rank
		}
	case key.order == 0 && !key.dictionary:
		var prefix [8]byte
		for i := range copy(prefix[:], text[min(offset, len(text)):]) {
			prefix[i] = key.fold(prefix[i])
		}
		rank = binary.BigEndian.Uint64(prefix[:])
	}
	if key.reverse {
		return ^rank
	}
	return rank
}

// sort is a radix sort, in place, on the byte of the rank at shift and those below it.
func (s *sorter) sort(records []record, offset, shift int) {
	// Lines often share a long start, such as a date, so ties are ranked again by the next bytes.
	const deepest = 128
	if key := &s.keys[0]; len(records) >= 64 && shift < 0 && key.order == 0 && !key.dictionary && offset < deepest {
		offset += 8
		for i, r := range records {
			s.p.Scan(160 + int(r.size))
			records[i].rank = s.rank(s.line(r), offset)
		}
		if records[0].rank != s.rank("", 0) {
			shift = 56
		}
	}
	if len(records) < 64 || shift < 0 {
		slices.SortFunc(records, func(a, b record) int {
			if order := s.compare(a, b); order != 0 {
				return order
			}
			return cmp.Compare(a.start, b.start)
		})
		return
	}
	var next, ends [256]int
	for _, r := range records {
		ends[byte(r.rank>>shift)]++
	}
	for digit, total := 0, 0; digit < len(ends); digit++ {
		next[digit], total = total, total+ends[digit]
		ends[digit] = total
	}
	s.p.Burn(100)
	for digit, start := 0, 0; digit < len(ends); digit++ {
		for i := next[digit]; i < ends[digit]; i = next[digit] {
			home := byte(records[i].rank >> shift)
			records[i], records[next[home]] = records[next[home]], records[i]
			next[home]++
			s.p.Burn(1)
		}
		if ends[digit]-start > 1 {
			s.sort(records[start:ends[digit]], offset, shift-8)
		}
		start = ends[digit]
	}
}

func (s *sorter) compare(a, b record) int {
	if s.p.Burn(2); a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	x, y := s.line(a), s.line(b)
	for i := range s.keys {
		key := &s.keys[i]
		s.p.Scan(32 + len(x) + len(y))
		if order := s.compareKeys(key, key.of(s.p, x, s.separator), key.of(s.p, y, s.separator)); order != 0 {
			if key.reverse {
				return -order
			}
			return order
		}
	}
	return s.lastResort * strings.Compare(x, y)
}

func (s *sorter) compareKeys(key *sortKey, a, b string) int {
	switch key.order {
	case 'n':
		return compareDecimals(a, b)
	case 'g', 'M':
		return cmp.Compare(key.number(a), key.number(b))
	case 'h':
		return cmp.Or(cmp.Compare(unitOf(a), unitOf(b)), compareDecimals(a, b))
	case 'V':
		return format.CompareVersions(s.p.Budget, a, b)
	case 'R':
		return cmp.Compare(maphash.String(s.seed, a), maphash.String(s.seed, b))
	}
	if !key.ignoreCase && !key.dictionary {
		return strings.Compare(a, b)
	}
	for ; ; a, b = a[1:], b[1:] {
		s.p.Scan(4)
		if a, b = key.skipIgnored(a), key.skipIgnored(b); a == "" || b == "" {
			return cmp.Compare(len(a), len(b))
		}
		if order := cmp.Compare(key.fold(a[0]), key.fold(b[0])); order != 0 {
			return order
		}
	}
}

func shuf(p *proc.Process) {
	o := p.Options("n|head-count= e|echo i|input-range= z|zero-terminated")
	lines, end := slices.Clone(o.Operands), o.LineEnd("z")
	count, item := 0, func(i int) string { return lines[i] }
	if low, high, _ := strings.Cut(o.Value("i", ""), "-"); o.Has("i") {
		count, item = p.Int(high)-p.Int(low)+1, func(i int) string { return strconv.Itoa(p.Int(low) + i) }
	} else {
		if !o.Has("e") {
			lines = p.SplitLines(p.MustRead(append(p.Expect(o, 0, 1), "-")[0]), end)
		}
		count = len(lines)
	}
	// A Fisher-Yates shuffle that stores only what has moved, so that a few of a huge range cost little.
	moved := map[int]int{}
	at := func(i int) int { return i + moved[i] }
	for i := range min(count, p.Int(o.Value("n", strconv.Itoa(max(count, 0))))) {
		p.Hold(40)
		j := i + rand.IntN(count-i)
		p.PrintLine(item(at(j)), end)
		moved[j] = at(i) - j
	}
}
