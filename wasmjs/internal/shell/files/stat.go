package files

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

const statLayout = "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: 0,0\tInode: %-11i Links: %h\n" +
	"Access: (%04a/%A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n"

func stat(p *proc.Process) {
	o := p.Options("c|format= printf= L|dereference")
	layout := statLayout
	if o.Has("c") {
		layout = o.Value("c", "") + "\n"
	} else if o.Has("printf") {
		layout, _ = format.Unescape(p.Budget, o.Value("printf", ""), format.Printf)
	}
	for _, name := range p.Expect(o, 1, -1) {
		info, err := p.Info(name, o.Has("L"))
		if err != nil {
			p.Warn("cannot statx '%s': %v", name, err)
			continue
		}
		printFields(p, layout, func(verb byte, _ *string) string {
			if verb != 'N' {
				return statField(p, verb, name, info)
			}
			quote := map[bool]string{false: "'"}[layout == statLayout]
			if target, err := p.FS().Readlink(p.Path(name)); err == nil && isLink(info) {
				return quote + name + quote + " -> " + quote + target + quote
			}
			return quote + name + quote
		})
	}
}

// printFields prints a layout in which field gives the text of each % directive. It may consume more of rest.
func printFields(p *proc.Process, layout string, field func(verb byte, rest *string) string) {
	defer p.Release(p.Mark())
	out := proc.Buffer{Budget: p.Budget}
	for {
		plain, rest, found := strings.Cut(layout, "%")
		if out.Add(plain); !found {
			p.Print(out.Take())
			return
		}
		spec, rest := format.ParseSpec(rest, nil)
		text := "%"
		if p.Burn(50); spec.Verb != '%' {
			text = field(spec.Verb, &rest)
		}
		if strings.Contains(spec.Flags, "0") && spec.Width > len(text) {
			out.Repeat('0', spec.Width-len(text))
			spec.Width = 0
		}
		spec.String(&out, text)
		layout = rest
	}
}

func statField(p *proc.Process, verb byte, name string, info workspace.Info) string {
	if i := strings.IndexByte("xyzw", verb|0x20); i >= 0 {
		t := []time.Time{info.AccessTime, info.ModTime, info.ChangeTime, info.BirthTime}[i]
		return format.Time(p.Budget, t.In(format.Zone(p)), map[bool]string{true: fullTime, false: "%s"}[verb >= 'a'])
	}
	switch verb {
	case 'n':
		return name
	case 'a':
		return strconv.FormatUint(uint64(info.Mode.Perm()), 8)
	case 'A':
		return format.Mode(info.Mode)
	case 'U', 'G':
		return proc.User
	case 'i':
		return strconv.FormatUint(info.Ino, 10)
	case 'F':
		if info.Mode.IsRegular() && info.Size == 0 {
			return "regular empty file"
		}
		return map[byte]string{
			'-': "regular file", 'd': "directory", 'l': "symbolic link", 'p': "fifo", 's': "socket",
			'c': "character special file",
		}[format.Mode(info.Mode)[0]]
	}
	n, ok := map[byte]int64{
		's': info.Size, 'b': diskSize(info) / 512, 'B': 512, 'o': 4096, 'h': int64(info.Links), 'u': proc.UserID,
		'g': proc.UserID,
	}[verb]
	if !ok {
		p.Lacks("the directive %" + string(rune(verb)) + " of " + p.Name)
	}
	return strconv.FormatInt(n, 10)
}

func du(p *proc.Process) {
	o := p.Options("s|summarize a|all c|total h|human-readable k m b|bytes apparent-size d|max-depth= exclude=")
	unit, deepest := map[string]int64{"": 1024, "k": 1024, "m": 1 << 20, "b": 1}[o.Last("k", "m", "b")], math.MaxInt
	if o.Has("s", "d") {
		deepest = p.Int(o.Value("d", "0"))
	}
	var wildcards regex.Cache
	counted := map[uint64]bool{}
	var measure func(name string, depth int) int64
	measure = func(name string, depth int) int64 {
		defer p.Release(p.Mark())
		info, err := p.Lstat(name)
		if err != nil {
			p.Warn("cannot access '%s': %v", name, err)
			return 0
		}
		if counted[info.Ino] || slices.ContainsFunc(o.All("exclude"), func(pattern string) bool {
			w := regex.Wildcard{Pattern: pattern}
			return wildcards.Matches(p.Budget, w, path.Base(name)) || wildcards.Matches(p.Budget, w, name)
		}) {
			return 0
		}
		if info.Links > 1 && !info.IsDir() {
			p.Keep(32)
			counted[info.Ino] = true
		}
		size := diskSize(info)
		if o.Has("b", "apparent-size") {
			size = info.Size
		}
		if info.IsDir() {
			entries, err := p.ReadDir(name)
			if err != nil {
				p.Warn("cannot read directory '%s': %v", name, err)
			}
			for _, entry := range entries {
				size += measure(proc.Join(name, entry.Name), depth+1)
			}
		}
		if depth == 0 || depth <= deepest && (info.Mode&fs.ModeDir != 0 || o.Has("a")) {
			p.Println(sizeText(size, unit, o.Has("h")) + "\t" + name)
		}
		return size
	}
	total := int64(0)
	for _, name := range append(o.Operands, ".")[:max(len(o.Operands), 1)] {
		total += measure(name, 0)
	}
	if o.Has("c") {
		p.Println(sizeText(total, unit, o.Has("h")) + "\ttotal")
	}
}

// df describes the job's limit on disk as one file system.
func df(p *proc.Process) {
	o := p.Options("h|human-readable k P|portability")
	free, _ := p.FS().Free()
	total, human := max(p.Machine.Limits.Disk, free, 1), o.Has("h")
	const layout = "%-10s %10s %10s %10s %4s %s\n"
	p.Printf(layout, "Filesystem", map[bool]string{true: "Size", false: "1K-blocks"}[human], "Used", "Available",
		"Use%", "Mounted on")
	for _, name := range append(o.Operands, "/")[:max(len(o.Operands), 1)] {
		mustStat(p, name)
		p.Printf(layout, proc.User, sizeText(total, 1024, human), sizeText(total-free, 1024, human),
			sizeText(free, 1024, human), sizeText(100*(total-free), total, false)+"%", "/")
	}
}
