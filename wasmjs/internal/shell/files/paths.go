package files

import (
	"cmp"
	"path"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

func pwd(p *proc.Process) {
	p.Options("L P")
	dir, err := p.FS().Realpath(p.Path("."))
	if err != nil {
		p.Fatal("%v", err)
	}
	p.Println(dir)
}

func basename(p *proc.Process) {
	o := p.Options("+ a|multiple s|suffix= z|zero")
	names, suffix := p.Expect(o, 1, -1), o.Value("s", "")
	if !o.Has("a", "s") && len(p.Expect(o, 1, 2)) == 2 {
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		if name != "" {
			name = path.Base(name)
		}
		p.PrintLine(cmp.Or(strings.TrimSuffix(name, suffix), name), o.LineEnd("z"))
	}
}

// parentOf is path.Dir without its cleaning.
func parentOf(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	if dir = strings.TrimRight(dir, "/"); dir == "" && path.IsAbs(name) {
		return "/"
	}
	return cmp.Or(dir, ".")
}

func dirname(p *proc.Process) {
	o := p.Options("z|zero")
	for _, name := range p.Expect(o, 1, -1) {
		p.PrintLine(parentOf(name), o.LineEnd("z"))
	}
}

const maxLinks = 40

// canonical resolves the links of a path. Under the mode "e" all of it must exist, under "m" none of it, and
// otherwise all but its last name.
func canonical(p *proc.Process, name, mode string, links int) (string, error) {
	resolved, err := p.FS().Realpath(p.Path(name))
	if err == nil || mode == "e" || name == "" || !proc.Is(err, "ENOENT") && mode != "m" {
		return resolved, err
	}
	if links > maxLinks || len(name) > 4096 {
		return "", proc.Errno("ELOOP")
	}
	full, parentMode := p.Path(name), "e"
	if mode == "m" {
		parentMode = mode
	}
	parent, err := canonical(p, parentOf(full), parentMode, links)
	if err != nil {
		return "", err
	}
	full = path.Join(parent, path.Base(full))
	target, err := p.FS().Readlink(full)
	if err != nil {
		return full, nil
	}
	if !path.IsAbs(target) {
		target = proc.Join(parent, target)
	}
	return canonical(p, target, mode, links+1)
}

// relative returns the way from one clean absolute path to another.
func relative(from, to string) string {
	up := ""
	for ; from != "/" && !strings.HasPrefix(to+"/", from+"/"); from = path.Dir(from) {
		up += "../"
	}
	return path.Clean(up + strings.TrimPrefix(to[len(from):], "/"))
}

func realpath(p *proc.Process) {
	o := p.Options("e|canonicalize-existing m|canonicalize-missing s|strip|no-symlinks q|quiet z|zero relative-to=")
	resolve := func(name string) (string, error) {
		if o.Has("s") {
			return path.Clean(p.Path(name)), nil
		}
		return canonical(p, name, o.Last("e", "m"), 0)
	}
	for _, name := range p.Expect(o, 1, -1) {
		resolved, err := resolve(name)
		if base := ""; err == nil && o.Has("relative-to") {
			if base, err = resolve(o.Value("relative-to", "")); err == nil {
				resolved = relative(base, resolved)
			}
		}
		if err == nil {
			p.PrintLine(resolved, o.LineEnd("z"))
		} else if p.Status = 1; !o.Has("q") {
			p.Warn("%s: %v", name, err)
		}
	}
}

func readlink(p *proc.Process) {
	o := p.Options("f|canonicalize e|canonicalize-existing m|canonicalize-missing n|no-newline")
	for _, name := range p.Expect(o, 1, -1) {
		target, err := p.FS().Readlink(p.Path(name))
		if mode := o.Last("f", "e", "m"); mode != "" {
			target, err = canonical(p, name, mode, 0)
		}
		if err != nil {
			p.Status = 1
		} else if p.Print(target); !o.Has("n") {
			p.Print("\n")
		}
	}
}
