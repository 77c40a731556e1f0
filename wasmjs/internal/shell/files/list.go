package files

import (
	"cmp"
	"io/fs"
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

// listed is a file, by the name to show and the path that reaches it.
type listed struct {
	name, path string
	workspace.Info
}

type lister struct {
	*proc.Process
	o         *proc.Options
	long      bool
	started   bool
	wildcards regex.Cache
}

func ls(p *proc.Process) {
	p.Failure = 2
	o := p.Options("1 a|all A|almost-all l g o n|numeric-uid-gid G|no-group d|directory R|recursive r|reverse " +
		"t S X v U h|human-readable F|classify p i|inode L|dereference color? " +
		"group-directories-first full-time time-style= I|ignore=")
	if o.Value("color", "") == "always" {
		p.LacksFlag("--color=always")
	}
	l := lister{Process: p, o: o, long: o.Has("l", "g", "o", "n", "full-time")}
	names := o.Operands
	if len(names) == 0 {
		names = []string{"."}
	}
	var plain, folders []listed
	for _, name := range names {
		info, err := p.Info(name, o.Has("L"))
		if isLink(info) && !l.long && !o.Has("d", "F") && p.IsDir(name) {
			info, err = p.Stat(name)
		}
		switch p.Hold(256); {
		case err != nil:
			p.Warn("cannot access '%s': %v", name, err)
		case info.IsDir() && !o.Has("d"):
			folders = append(folders, listed{name, name, info})
		default:
			plain = append(plain, listed{name, name, info})
		}
	}
	l.show(l.sorted(plain))
	l.started = len(plain) > 0
	for _, folder := range l.sorted(folders) {
		l.folder(folder.path, len(names) > 1 || o.Has("R"))
	}
}

func (l *lister) sorted(list []listed) []listed {
	order, reverse, foldersFirst := l.o.Last("t", "S", "X", "v"), l.o.Has("r"), l.o.Has("group-directories-first")
	isFolder := func(item listed) bool { return item.IsDir() || isLink(item.Info) && l.IsDir(item.path) }
	slices.SortFunc(list, func(a, b listed) (result int) {
		if l.Burn(10); foldersFirst && isFolder(a) != isFolder(b) {
			return map[bool]int{true: -1, false: 1}[isFolder(a)]
		}
		if reverse {
			a, b = b, a
		}
		switch order {
		case "t":
			result = b.ModTime.Compare(a.ModTime)
		case "S":
			result = cmp.Compare(b.Size, a.Size)
		case "X":
			result = strings.Compare(path.Ext(a.name), path.Ext(b.name))
		case "v":
			result = format.CompareVersions(l.Budget, a.name, b.name)
		}
		return cmp.Or(result, strings.Compare(a.name, b.name))
	})
	return list
}

// diskSize is the room that a file would take in blocks of 4 KiB.
func diskSize(info workspace.Info) int64 {
	if isLink(info) {
		return 0
	}
	return (info.Size + 4095) &^ 4095
}

func (l *lister) folder(dir string, titled bool) {
	defer l.Release(l.Mark())
	entries, err := l.ReadDir(dir)
	if err != nil {
		l.Warn("cannot open directory '%s': %v", dir, err)
		return
	}
	if l.started {
		l.Print("\n")
	}
	if l.started = true; titled {
		l.Println(dir + ":")
	}
	if l.o.Last("a", "A") == "a" {
		entries = append(entries, workspace.Entry{Name: "."}, workspace.Entry{Name: ".."})
	}
	var list []listed
	total, detailed := int64(0), l.long || l.o.Has("t", "S", "F", "i", "L")
	for _, entry := range entries {
		if entry.Name[0] == '.' && !l.o.Has("a", "A") || slices.ContainsFunc(l.o.All("I"), func(w string) bool {
			return l.wildcards.Matches(l.Budget, regex.Wildcard{Pattern: w}, entry.Name)
		}) {
			continue
		}
		item := listed{entry.Name, proc.Join(dir, entry.Name), workspace.Info{Mode: entry.Type}}
		if l.Hold(256 + len(item.path)); detailed || entry.Name == "." || entry.Name == ".." {
			if item.Info, err = l.Info(item.path, l.o.Has("L")); err != nil {
				l.Warn("cannot access '%s': %v", item.path, err)
				continue
			}
		}
		list, total = append(list, item), total+diskSize(item.Info)
	}
	if l.long {
		l.Println("total " + sizeText(total, 1024, l.o.Has("h")))
	}
	l.show(l.sorted(list))
	for _, item := range list {
		if item.IsDir() && l.o.Has("R") && item.name != "." && item.name != ".." {
			l.folder(item.path, true)
		}
	}
}

func sizeText(size, unit int64, human bool) string {
	if human {
		return format.Human(size)
	}
	return strconv.FormatInt((size+unit-1)/unit, 10)
}

func (l *lister) show(list []listed) {
	o, linksWidth, sizeWidth := l.o, 0, 0
	for _, item := range list {
		linksWidth = max(linksWidth, len(strconv.Itoa(item.Links)))
		sizeWidth = max(sizeWidth, len(sizeText(item.Size, 1, o.Has("h"))))
	}
	owner, owners, zone := proc.User, "", time.UTC
	if o.Has("n") {
		owner = strconv.Itoa(proc.UserID)
	}
	for _, hidden := range []bool{o.Has("g"), o.Has("o", "G")} {
		if !hidden {
			owners += owner + " "
		}
	}
	if l.long {
		zone = format.Zone(l.Process)
	}
	for _, item := range list {
		if o.Has("i") {
			l.Printf("%d ", item.Ino)
		}
		if l.long {
			l.Printf("%s %*d %s%*s %s ", format.Mode(item.Mode), linksWidth, item.Links, owners, sizeWidth,
				sizeText(item.Size, 1, o.Has("h")), l.timeText(item.ModTime.In(zone)))
		}
		if l.Print(item.name); l.long && isLink(item.Info) {
			target, _ := l.FS().Readlink(l.Path(item.path))
			l.Print(" -> " + target)
			item.Info, _ = l.Stat(item.path)
		}
		switch {
		case item.IsDir() && o.Has("F", "p"):
			l.Print("/")
		case isLink(item.Info) && o.Has("F"):
			l.Print("@")
		case item.Mode&0o111 != 0 && o.Has("F"):
			l.Print("*")
		}
		l.Print("\n")
	}
}

const fullTime = "%F %T.%N %z"

func (l *lister) timeText(t time.Time) string {
	const halfYear = 15778476 * time.Second
	layout := "%b %e %H:%M"
	switch style := l.o.Value("time-style", ""); {
	case l.o.Has("full-time") || style == "full-iso":
		layout = fullTime
	case style == "long-iso":
		layout = "%F %H:%M"
	case strings.HasPrefix(style, "+"):
		layout = style[1:]
	case style != "":
		l.LacksFlag("--time-style=" + style)
	case time.Since(t) > halfYear || time.Until(t) > time.Second:
		layout = "%b %e  %Y"
	}
	return format.Time(l.Budget, t, layout)
}

func tree(p *proc.Process) {
	o := p.Options("a d L= I= dirsfirst noreport")
	var wildcards regex.Cache
	var counts [2]int
	var walk func(dir, indent string, levels int)
	walk = func(dir, indent string, levels int) {
		defer p.Release(p.Mark())
		entries, err := p.ReadDir(dir)
		if counts[0]++; err != nil {
			p.Warn("%s: %v", dir, err)
		}
		entries = slices.DeleteFunc(entries, func(e workspace.Entry) bool {
			ignored := regex.Wildcard{Pattern: "@(" + strings.Join(o.All("I"), "|") + ")", Extended: true}
			return levels == 0 || e.Name[0] == '.' && !o.Has("a") || !e.IsDir() && o.Has("d") ||
				wildcards.Matches(p.Budget, ignored, e.Name)
		})
		if o.Has("dirsfirst") {
			slices.SortStableFunc(entries, func(a, b workspace.Entry) int {
				return cmp.Compare(b.Type&fs.ModeDir, a.Type&fs.ModeDir)
			})
		}
		for i, entry := range entries {
			branch, under, name := "├── ", "│   ", proc.Join(dir, entry.Name)
			if i == len(entries)-1 {
				branch, under = "└── ", "    "
			}
			if target, err := p.FS().Readlink(p.Path(name)); err == nil {
				entry.Name += " -> " + target
			}
			if p.Println(indent + branch + entry.Name); entry.IsDir() {
				walk(name, indent+under, levels-1)
			} else {
				counts[1]++
			}
		}
	}
	for _, dir := range append(o.Operands, ".")[:max(len(o.Operands), 1)] {
		p.Println(dir)
		walk(dir, "", p.Int(o.Value("L", "9999")))
	}
	if !o.Has("noreport") {
		p.Printf("\n%d director%s, %d file%s\n", counts[0], map[bool]string{true: "y", false: "ies"}[counts[0] == 1],
			counts[1], map[bool]string{false: "s"}[counts[1] == 1])
	}
}
