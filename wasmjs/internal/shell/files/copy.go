package files

import (
	"cmp"
	"path"
	"strings"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

const targetFlags = " f|force v|verbose t|target-directory= T|no-target-directory"

// eachPair calls use with each source of cp, mv or ln, and the name that it is to get.
func eachPair(p *proc.Process, o *proc.Options, intoFolder func(string) bool, use func(source, target string)) {
	sources, target := p.Expect(o, 1, -1), o.Value("t", "")
	if !o.Has("t") {
		if len(sources) == 1 {
			p.Fatal("missing destination file operand after '%s'", sources[0])
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	folder := !o.Has("T") && intoFolder(target)
	if !folder && (len(sources) > 1 || o.Has("t", "parents")) {
		p.Fatal("target '%s' is not a directory", target)
	}
	for _, source := range sources {
		switch {
		case o.Has("parents"):
			_ = p.FS().MkdirAll(p.Path(proc.Join(target, parentOf(source))), 0o777&^p.Umask) // The copy reports it.
			use(source, proc.Join(target, source))
		case folder:
			use(source, proc.Join(target, path.Base(source)))
		default:
			use(source, target)
		}
	}
}

type copier struct {
	*proc.Process
	recursive, preserve, force, verbose bool
	// links is "L" to follow every link, "H" for those among the operands, and "P" for none.
	links string
	// keep is "n" to leave every existing file alone, and "u" for those that are not older.
	keep string
}

func cp(p *proc.Process) {
	o := p.Options("r|R|recursive a|archive p preserve? n|no-clobber u|update L|dereference P|d|no-dereference H " +
		"parents" + targetFlags)
	c := copier{
		Process: p, recursive: o.Has("r", "a"), preserve: o.Has("a", "p", "preserve"), force: o.Has("f"),
		verbose: o.Has("v"), links: o.Last("L", "P", "H"), keep: o.Last("n", "u"),
	}
	if c.links == "" {
		c.links = map[bool]string{true: "P", false: "L"}[c.recursive]
	}
	eachPair(p, o, p.IsDir, func(source, target string) { c.copy(source, target, 0) })
}

func (c *copier) keeps(source, target workspace.Info) bool {
	return c.keep == "n" || c.keep == "u" && !source.ModTime.After(target.ModTime)
}

func (c *copier) isWithin(target, folder string) bool {
	outer, _ := c.FS().Realpath(c.Path(folder))
	inner, err := canonical(c.Process, target, "m", 0)
	return err == nil && strings.HasPrefix(inner+"/", proc.Join(outer, ""))
}

func (c *copier) copy(source, target string, depth int) {
	info, err := c.Info(source, c.links == "L" || c.links == "H" && depth == 0)
	if err != nil {
		c.Warn("cannot stat '%s': %v", source, err)
		return
	}
	old, missing := c.Info(target, !isLink(info))
	switch exists := missing == nil; {
	case info.IsDir() && !c.recursive:
		c.Warn("-r not specified; omitting directory '%s'", source)
		return
	case exists && !info.IsDir() && c.keep == "n":
		return
	case exists && proc.SameFile(info, old):
		c.Warn("'%s' and '%s' are the same file", source, target)
		return
	case exists && info.IsDir() != old.IsDir():
		c.Warn("cannot overwrite '%s' with '%s': only one of them is a directory", target, source)
		return
	case info.IsDir() && depth == 0 && c.isWithin(target, source):
		c.Warn("cannot copy a directory, '%s', into itself, '%s'", source, target)
		return
	case exists && !info.IsDir() && c.keeps(info, old):
		return
	case c.verbose && (!exists || !info.IsDir()):
		c.Printf("'%s' -> '%s'\n", source, target)
	}
	switch {
	case info.IsDir():
		err = c.copyFolder(source, target, info, missing != nil, depth)
	case isLink(info):
		var destination string
		if destination, err = c.FS().Readlink(c.Path(source)); err == nil && missing == nil {
			err = c.FS().Unlink(c.Path(target))
		}
		if err == nil {
			err = c.FS().Symlink(destination, c.Path(target))
		}
	default:
		err = c.copyFile(source, target, info)
	}
	if err == nil && c.preserve && !isLink(info) {
		err = cmp.Or(c.FS().Chtimes(c.Path(target), info.AccessTime, info.ModTime),
			c.FS().Chmod(c.Path(target), info.Mode.Perm()))
	}
	if err != nil {
		c.Warn("cannot copy '%s' to '%s': %v", source, target, err)
	}
}

func (c *copier) copyFolder(source, target string, info workspace.Info, create bool, depth int) error {
	defer c.Release(c.Mark())
	entries, err := c.ReadDir(source)
	perm := info.Mode.Perm() &^ c.Umask
	if err == nil && create {
		err = c.FS().Mkdir(c.Path(target), perm|0o700)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		c.copy(proc.Join(source, entry.Name), proc.Join(target, entry.Name), depth+1)
	}
	if create && perm&0o700 != 0o700 {
		return c.FS().Chmod(c.Path(target), perm)
	}
	return nil
}

func (c *copier) copyFile(source, target string, info workspace.Info) error {
	from, err := c.OpenFile(source, workspace.ReadOnly, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.OpenFile(target, proc.Overwrite, info.Mode.Perm())
	if proc.Is(err, "EACCES") && c.force && c.FS().Unlink(c.Path(target)) == nil {
		to, err = c.OpenFile(target, proc.Overwrite, info.Mode.Perm())
	}
	if err != nil {
		return err
	}
	for chunk := range from.Chunks {
		to.Print(chunk)
	}
	return to.Close()
}

func mv(p *proc.Process) {
	o := p.Options("n|no-clobber u|update" + targetFlags)
	c := copier{Process: p, recursive: true, preserve: true, force: true, links: "P", keep: o.Last("n", "u")}
	eachPair(p, o, p.IsDir, func(source, target string) {
		info, err := p.Lstat(source)
		if err != nil {
			p.Warn("cannot stat '%s': %v", source, err)
			return
		}
		if old, err := p.Lstat(target); err == nil && proc.SameFile(info, old) && c.keep != "n" {
			p.Warn("'%s' and '%s' are the same file", source, target)
			return
		} else if err == nil && c.keeps(info, old) {
			return
		}
		if err = p.FS().Rename(p.Path(source), p.Path(target)); proc.Is(err, "EXDEV") {
			err = c.moveByCopy(source, target, info)
		}
		if err != nil {
			p.Warn("cannot move '%s' to '%s': %v", source, target, err)
		} else if o.Has("v") {
			p.Printf("renamed '%s' -> '%s'\n", source, target)
		}
	})
}

// moveByCopy removes the source only once all of it has been copied.
func (c copier) moveByCopy(source, target string, info workspace.Info) error {
	if entries, _ := c.ReadDir(target); len(entries) > 0 {
		return proc.Errno("ENOTEMPTY")
	}
	earlier := c.Status
	c.Status, c.keep = 0, ""
	if c.copy(source, target, 0); c.Status == 0 {
		remove(c.Process, source, info.IsDir(), true, false)
	}
	c.Status = max(c.Status, earlier)
	return nil
}

func ln(p *proc.Process) {
	o := p.Options("s|symbolic n|no-dereference r|relative" + targetFlags)
	if len(o.Operands) == 1 && !o.Has("t") {
		o.Operands = append(o.Operands, ".")
	}
	isFolder := func(name string) bool {
		info, err := p.Info(name, !o.Has("n"))
		return err == nil && info.IsDir()
	}
	eachPair(p, o, isFolder, func(source, name string) {
		info, err := p.Lstat(source)
		if err != nil && !o.Has("s") {
			p.Warn("failed to access '%s': %v", source, err)
			return
		}
		if old, missing := p.Lstat(name); missing == nil && o.Has("f") {
			if err == nil && proc.SameFile(info, old) && path.Clean(p.Path(source)) == path.Clean(p.Path(name)) {
				p.Warn("'%s' and '%s' are the same file", source, name)
				return
			}
			_ = p.FS().Unlink(p.Path(name)) // Making the link reports it.
		}
		if o.Has("r") {
			from, _ := canonical(p, parentOf(name), "m", 0)
			to, _ := canonical(p, source, "m", 0)
			source = relative(cmp.Or(from, "/"), cmp.Or(to, "/"))
		}
		arrow := "->"
		if o.Has("s") {
			err = p.FS().Symlink(source, p.Path(name))
		} else {
			arrow, err = "=>", p.FS().Link(p.Path(source), p.Path(name))
		}
		if err != nil {
			p.Warn("failed to create link '%s': %v", name, err)
		} else if o.Has("v") {
			p.Printf("'%s' %s '%s'\n", name, arrow, source)
		}
	})
}
