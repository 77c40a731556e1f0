package diff

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// hunk is a part of a unified diff.
type hunk struct {
	// start is the index of the first old line. lead and trail count the context at each end.
	start, lead, trail int
	before, after      []string
	// source is the hunk as the patch has it.
	source []string
}

// filePatch is the hunks of one file. A name is empty for a file that does not exist.
type filePatch struct {
	names [2]string
	hunks []hunk
}

type patcher struct {
	*proc.Process
	o *proc.Options
	// rest is the lines of the patch that have not been parsed.
	rest []string
}

func patch(p *proc.Process) {
	p.Failure = 2
	o := p.Options("p|strip= i|input= d|directory= R|reverse dry-run s|silent|quiet N|forward u|unified b|backup " +
		"F|fuzz= no-backup-if-mismatch")
	operands := append(p.Expect(o, 0, 2), "", "")
	if o.Has("d") {
		p.Dir = p.Path(o.Value("d", ""))
	}
	x := patcher{p, o, splitLines(p.Budget, p.MustRead(cmp.Or(operands[1], o.Value("i", "-"))))}
	var patches []filePatch
	for given := len(x.rest) > 0; len(x.rest) > 0 || given && len(patches) == 0; {
		switch p.Burn(20); {
		case len(x.rest) == 0:
			p.Fatal("**** Only garbage was found in the patch input.")
		case len(x.rest) > 1 && strings.HasPrefix(x.rest[0], "--- ") && strings.HasPrefix(x.rest[1], "+++ "):
			patches = append(patches, x.parseFile())
		default:
			x.checkPreamble(x.rest[0])
			x.rest = x.rest[1:]
		}
	}
	for _, file := range patches {
		x.apply(file, operands[0])
	}
}

// checkPreamble signals the lines outside hunks that a real patch would act on.
func (x *patcher) checkPreamble(line string) {
	for _, start := range []string{"rename from ", "copy from ", "new mode ", "GIT binary patch", "***************"} {
		if strings.HasPrefix(line, start) {
			x.Lacks("a patch with the line '" + strings.TrimSpace(start) + "'")
		}
	}
	if verb := strings.Trim(line, "0123456789,\n"); len(line) > 3 && (verb == "a" || verb == "c" || verb == "d") {
		x.Lacks("a patch that is not a unified diff")
	}
}

func (x *patcher) parseFile() (file filePatch) {
	for i := range file.names {
		name, stamp, _ := strings.Cut(strings.TrimRight(x.rest[i][4:], "\r\n"), "\t")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if name != "/dev/null" && !strings.HasPrefix(stamp, "1970-01-01 00:00:00") {
			file.names[i] = name
		}
	}
	for x.rest = x.rest[2:]; len(x.rest) > 0 && strings.HasPrefix(x.rest[0], "@@ -"); {
		file.hunks = append(file.hunks, x.parseHunk())
	}
	if x.o.Has("R") {
		slices.Reverse(file.names[:])
	}
	return file
}

func (x *patcher) parseHunk() (h hunk) {
	all, words := x.rest, strings.SplitN(x.rest[0], " ", 4)
	if len(words) < 4 || len(words[2]) < 2 {
		x.Fatal("**** malformed patch: %s", strings.TrimSpace(all[0]))
	}
	var starts, counts [2]int
	for i := range starts {
		start, count, _ := strings.Cut(words[i+1][1:], ",")
		counts[i] = x.Int(cmp.Or(count, "1"))
		starts[i] = max(x.Int(start)-min(counts[i], 1), 0)
	}
	var sides [2][]string
	changed := false
	for x.rest = x.rest[1:]; len(sides[0]) < counts[0] || len(sides[1]) < counts[1]; {
		if x.Hold(64); len(x.rest) == 0 || !strings.Contains(" +-\n", x.rest[0][:1]) {
			x.Fatal("**** malformed patch: a hunk ends early: %s", strings.TrimSpace(all[0]))
		}
		mark, line := x.rest[0][0], cmp.Or(x.rest[0][1:], "\n")
		if x.rest = x.rest[1:]; len(x.rest) > 0 && x.rest[0][0] == '\\' {
			line, x.rest = strings.TrimSuffix(line, "\n"), x.rest[1:]
		}
		for i, other := range []byte("+-") {
			if mark != other {
				sides[i] = append(sides[i], line)
			}
		}
		if h.trail++; mark == '+' || mark == '-' {
			changed, h.trail = true, 0
		} else if !changed {
			h.lead, h.trail = h.lead+1, 0
		}
	}
	from := map[bool]int{true: 1}[x.o.Has("R")]
	h.start, h.before, h.after, h.source = starts[from], sides[from], sides[1-from], all[:len(all)-len(x.rest)]
	return h
}

// target returns the file that a patch is for, or "".
func (x *patcher) target(file filePatch) (name string) {
	for _, candidate := range file.names {
		if !x.o.Has("p") && candidate != "" {
			candidate = path.Base(candidate)
		}
		for count := x.Int(x.o.Value("p", "0")); count > 0 && candidate != ""; count-- {
			_, candidate, _ = strings.Cut(candidate, "/")
		}
		if candidate == "" || path.IsAbs(candidate) || slices.Contains(strings.Split(candidate, "/"), "..") {
			continue
		}
		if _, err := x.Stat(candidate); err == nil {
			return candidate
		}
		if len(file.hunks) == 1 && len(file.hunks[0].before) == 0 {
			name = candidate
		}
	}
	return name
}

func (x *patcher) say(format string, args ...any) {
	if !x.o.Has("s") {
		x.Printf(format, args...)
	}
}

// locate finds old lines at or after from, nearest to a guess. It may pass over so much context at each end.
func (x *patcher) locate(lines []string, h hunk, from, guess, fuzz int) (at int, found bool) {
	context := max(h.lead, h.trail)
	skipLead, skipTrail := fuzz+h.lead-context, fuzz+h.trail-context
	wanted := h.before[min(max(skipLead, 0), h.lead) : len(h.before)-min(max(skipTrail, 0), h.trail)]
	fits := func(at int) bool {
		first := at + min(max(skipLead, 0), h.lead)
		if x.Burn(2); at < 0 || at+h.lead < from || at+len(h.before)-h.trail > len(lines) ||
			first+len(wanted) > len(lines) {
			return false
		}
		// Less context at one end means that the file ends there.
		return (skipLead >= 0 || h.start > 0 || at == 0) && (skipTrail >= 0 || at+len(h.before) == len(lines)) &&
			slices.EqualFunc(lines[first:first+len(wanted)], wanted, func(a, b string) bool {
				x.Scan(32 + len(a))
				return a == b
			})
	}
	guess = min(max(guess, 0), len(lines))
	for distance := range len(lines) + 1 {
		for _, at := range [...]int{guess + distance, guess - distance} {
			if fits(at) {
				return at, true
			}
		}
	}
	return 0, false
}

func (x *patcher) apply(file filePatch, name string) {
	defer x.Release(x.Mark())
	if name = cmp.Or(name, x.target(file)); name == "" {
		x.Printf("can't find file to patch: %s\nPerhaps you used the wrong -p or --strip option?\n",
			cmp.Or(file.names[0], file.names[1]))
		x.Status = max(x.Status, 1)
		return
	}
	content, err := x.ReadFile(name)
	if err != nil && !proc.Is(err, "ENOENT") {
		x.Fatal("**** Can't open file %s: %v", name, err)
	}
	x.say("%s file %s\n", map[bool]string{true: "checking", false: "patching"}[x.o.Has("dry-run")], name)
	lines := splitLines(x.Budget, content)
	result, rejects, exact := content, file.hunks, true
	if x.isApplied(file, lines) {
		x.Println("Reversed (or previously applied) patch detected!  Skipping patch.")
	} else {
		result, rejects, exact = x.edit(lines, file.hunks)
	}
	if len(rejects) > 0 {
		x.reject(name, rejects, len(file.hunks))
	}
	if x.o.Has("b") || !exact && !x.o.Has("no-backup-if-mismatch") {
		x.write(name+".orig", content)
	}
	if file.names[1] != "" || result != "" {
		x.write(name, result)
	} else if !x.o.Has("dry-run") {
		if err := x.FS().Unlink(x.Path(name)); err != nil {
			x.Fatal("**** Can't remove file %s: %v", name, err)
		}
		for dir := path.Dir(name); dir != "." && x.FS().Rmdir(x.Path(dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
}

func (x *patcher) isApplied(file filePatch, lines []string) bool {
	if len(file.hunks) == 0 || file.names[0] == "" {
		return len(file.hunks) > 0 && len(lines) > 0
	}
	h := file.hunks[0]
	if _, found := x.locate(lines, h, 0, h.start, 0); found || len(h.after) == 0 {
		return false
	}
	h.before = h.after
	_, found := x.locate(lines, h, 0, h.start, 0)
	return found
}

func (x *patcher) edit(lines []string, hunks []hunk) (result string, rejects []hunk, exact bool) {
	out, done, offset, growth := proc.Buffer{Budget: x.Budget}, 0, 0, 0
	add := func(lines []string) {
		for _, line := range lines {
			out.Add(line)
		}
	}
	exact = true
	for i, h := range hunks {
		at, found, fuzz := 0, false, -1
		for most := min(x.Int(x.o.Value("F", "2")), max(h.lead, h.trail)); !found && fuzz < most; {
			fuzz++
			at, found = x.locate(lines, h, done, h.start+offset, fuzz)
		}
		if !found {
			x.say("Hunk #%d FAILED at %d.\n", i+1, h.start+growth+1)
			rejects, exact = append(rejects, h), false
			continue
		}
		if offset = at - h.start; offset != 0 || fuzz > 0 {
			exact = false
			x.say("Hunk #%d succeeded at %d%s.\n", i+1, at+growth+1, describeMismatch(fuzz, offset))
		}
		add(lines[done : at+h.lead])
		add(h.after[h.lead : len(h.after)-h.trail])
		done, growth = at+len(h.before)-h.trail, growth+len(h.after)-len(h.before)
	}
	add(lines[done:])
	return out.Take(), rejects, exact
}

func describeMismatch(fuzz, offset int) (text string) {
	if fuzz > 0 {
		text = " with fuzz " + strconv.Itoa(fuzz)
	}
	if offset != 0 {
		text += " (offset " + strconv.Itoa(offset) + " line" + map[bool]string{true: "s"}[offset != 1] + ")"
	}
	return text
}

func (x *patcher) reject(name string, rejects []hunk, total int) {
	x.Status = max(x.Status, 1)
	x.Printf("%d out of %d hunk%s FAILED", len(rejects), total, map[bool]string{true: "s"}[total > 1])
	if !x.o.Has("dry-run") {
		x.Printf(" -- saving rejects to file %s.rej", name)
	}
	x.Print("\n")
	out := proc.Buffer{Budget: x.Budget}
	out.Add("--- " + name + "\n+++ " + name + "\n")
	for _, h := range rejects {
		for _, line := range h.source {
			out.Add(line)
		}
	}
	x.write(name+".rej", out.Take())
}

func (x *patcher) write(name, content string) {
	if x.o.Has("dry-run") {
		return
	}
	_ = x.FS().MkdirAll(x.Path(path.Dir(name)), 0o777&^x.Umask) // Creating the file reports it.
	file, err := x.Create(name)
	if err != nil {
		x.Fatal("**** Can't create file %s: %v", name, err)
	}
	file.Print(content)
	_ = file.Close()
}
