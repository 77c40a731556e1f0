// Package files has the commands that list, find, make, copy and remove the sandbox's files.
package files

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"ls": ls, "tree": tree, "stat": stat, "du": du, "find": find, "mkdir": mkdir, "rmdir": rmdir, "rm": rm,
		"unlink": rm, "touch": touch, "truncate": truncate, "chmod": chmod, "mktemp": mktemp, "cp": cp, "mv": mv,
		"ln": ln, "df": df,
		"pwd": pwd, "basename": basename, "dirname": dirname, "realpath": realpath, "readlink": readlink,
	}
}

func isLink(info workspace.Info) bool { return info.Mode&fs.ModeSymlink != 0 }

func mkdir(p *proc.Process) {
	o := p.Options("p|parents m|mode= v|verbose")
	create := func(name string, mayExist bool) bool {
		if mayExist && p.IsDir(name) {
			return true
		}
		err := p.FS().Mkdir(p.Path(name), 0o777&^p.Umask)
		if err != nil && (!mayExist || !p.IsDir(name)) {
			p.Warn("cannot create directory '%s': %v", name, err)
			return false
		}
		if err == nil && o.Has("v") {
			p.Printf("mkdir: created directory '%s'\n", name)
		}
		return true
	}
	for _, name := range p.Expect(o, 1, -1) {
		ok, existed := true, p.IsDir(name)
		for end := 1; o.Has("p") && ok && end < len(strings.TrimRight(name, "/")); end++ {
			if name[end] == '/' {
				ok = create(name[:end], true)
			}
		}
		if ok && create(name, o.Has("p")) && o.Has("m") && !existed {
			if err := p.FS().Chmod(p.Path(name), applyMode(p, o.Value("m", ""), fs.ModeDir|0o777)); err != nil {
				p.Warn("cannot set permissions of '%s': %v", name, err)
			}
		}
	}
}

func rmdir(p *proc.Process) {
	o := p.Options("p|parents ignore-fail-on-non-empty")
	for _, name := range p.Expect(o, 1, -1) {
		for more := true; more; name = parentOf(name) {
			err := p.FS().Rmdir(p.Path(name))
			if err != nil && (!proc.Is(err, "ENOTEMPTY") || !o.Has("ignore-fail-on-non-empty")) {
				p.Warn("failed to remove '%s': %v", name, err)
			}
			more = err == nil && o.Has("p") && strings.Contains(strings.TrimRight(name, "/"), "/")
		}
	}
}

func rm(p *proc.Process) {
	o := p.Options("r|R|recursive f|force d|dir v|verbose")
	if !o.Has("f") {
		p.Expect(o, 1, -1)
	}
	for _, name := range o.Operands {
		switch info, err := p.Lstat(name); {
		case err != nil:
			if !o.Has("f") || !proc.Is(err, "ENOENT") && !proc.Is(err, "ENOTDIR") {
				p.Warn("cannot remove '%s': %v", name, err)
			}
		case info.IsDir() && !o.Has("r", "d"):
			p.Warn("cannot remove '%s': Is a directory", name)
		case path.Base(name) == "." || path.Base(name) == "..":
			p.Warn("refusing to remove '.' or '..' directory: skipping '%s'", name)
		case path.Clean(p.Path(name)) == "/":
			p.Warn("it is dangerous to operate recursively on '/'")
		default:
			remove(p, name, info.IsDir(), o.Has("r"), o.Has("v"))
		}
	}
}

// remove deletes one name at a time, so that a large tree is charged for and can be stopped.
func remove(p *proc.Process, name string, folder, recursive, verbose bool) (ok bool) {
	defer p.Release(p.Mark())
	if ok = true; folder && recursive {
		if p.Machine.RemovePackages(p.Context, p.Path(name)) {
			return true
		}
		entries, _ := p.ReadDir(name)
		for _, entry := range entries {
			ok = remove(p, proc.Join(name, entry.Name), entry.IsDir(), true, verbose) && ok
		}
	}
	if !ok {
		return false
	}
	err := p.FS().Remove(p.Path(name))
	if err != nil {
		p.Warn("cannot remove '%s': %v", name, err)
	} else if verbose {
		p.Printf("removed %s'%s'\n", map[bool]string{true: "directory "}[folder], name)
	}
	return err == nil
}

func touch(p *proc.Process) {
	o := p.Options("a m c|no-create d|date= t= r|reference=")
	when := time.Now()
	if o.Has("d") {
		when = format.Date(p, o.Value("d", ""), format.Zone(p))
	}
	if stamp := o.Value("t", ""); o.Has("t") {
		digits, seconds, _ := strings.Cut(stamp, ".")
		digits = when.Format("2006")[:min(max(12-len(digits), 0), 4)] + digits
		var err error
		if when, err = time.ParseInLocation("20060102150405", digits+cmp.Or(seconds, "00"),
			format.Zone(p)); err != nil {
			p.Fatal("invalid date format '%s'", stamp)
		}
	}
	if o.Has("r") {
		when = mustStat(p, o.Value("r", "")).ModTime
	}
	for _, name := range p.Expect(o, 1, -1) {
		info, err := p.Stat(name)
		if proc.Is(err, "ENOENT") && o.Has("c") || err == nil && info.Mode&fs.ModeDevice != 0 {
			continue
		}
		if err != nil {
			var file *proc.File
			if file, err = p.OpenFile(name, proc.Append, 0o666); err == nil {
				info, _ = p.Stat(name)
				err = file.Close()
			}
		}
		if o.Has("a") || !o.Has("m") {
			info.AccessTime = when
		}
		if o.Has("m") || !o.Has("a") {
			info.ModTime = when
		}
		if err == nil {
			err = p.FS().Chtimes(p.Path(name), info.AccessTime, info.ModTime)
		}
		if err != nil {
			p.Warn("cannot touch '%s': %v", name, err)
		}
	}
}

func mustStat(p *proc.Process, name string) workspace.Info {
	info, err := p.Stat(name)
	if err != nil {
		p.Fatal("cannot access '%s': %v", name, err)
	}
	return info
}

func truncate(p *proc.Process) {
	o := p.Options("s|size=")
	digits := strings.TrimLeft(o.Value("s", ""), "+-")
	size := format.Size(p, digits)
	for _, name := range p.Expect(o, 1, -1) {
		file, err := p.OpenFile(name, workspace.WriteOnly|workspace.Create, 0o666)
		if err == nil && file.Raw != nil {
			length := map[string]int{"": size, "+": file.Size() + size, "-": max(file.Size()-size, 0)}
			wanted := length[strings.TrimSuffix(o.Value("s", ""), digits)]
			if err = cmp.Or(file.Raw.Truncate(int64(wanted)), file.Close()); err == nil {
				p.Scan(wanted)
			}
		}
		if err != nil {
			p.Warn("cannot truncate '%s': %v", name, err)
		}
	}
}

// applyMode returns the permissions that a mode such as 755 or u+x,go-w makes of old.
func applyMode(p *proc.Process, text string, old fs.FileMode) fs.FileMode {
	if n, err := strconv.ParseUint(text, 8, 12); err == nil && n <= 0o777 {
		return fs.FileMode(n)
	} else if err == nil || strings.ContainsAny(text, "st") {
		p.Lacks("the set-ID and sticky bits of a file's mode")
	}
	perm := old.Perm()
	for clause := range strings.SplitSeq(text, ",") {
		actions, affected := strings.TrimLeft(clause, "ugoa"), fs.FileMode(0)
		for _, who := range clause[:len(clause)-len(actions)] {
			affected |= map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777}[who]
		}
		for first := true; first || actions != ""; first = false {
			if p.Burn(50); actions == "" || strings.IndexByte("+-=", actions[0]) < 0 {
				p.Fatal("invalid mode: '%s'", text)
			}
			rest, bits := strings.TrimLeft(actions[1:], "rwxXugo"), fs.FileMode(0)
			for _, letter := range actions[1 : len(actions)-len(rest)] {
				if letter != 'X' || old.IsDir() || perm&0o111 != 0 {
					bits |= 0o111 * map[rune]fs.FileMode{
						'r': 4, 'w': 2, 'x': 1, 'X': 1, 'u': perm >> 6, 'g': perm >> 3 & 7, 'o': perm & 7,
					}[letter]
				}
			}
			switch bits &= cmp.Or(affected, ^p.Umask); actions[0] {
			case '+':
				perm |= bits
			case '-':
				perm &^= bits
			default:
				perm = perm&^cmp.Or(affected, 0o777) | bits
			}
			actions = rest
		}
	}
	return perm
}

func chmod(p *proc.Process) {
	for i, arg := range p.Args {
		if len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxX") == "" {
			p.Args = append(append(p.Args[:i:i], "--"), p.Args[i:]...)
			break
		}
	}
	o := p.Options("R|recursive")
	mode := p.Expect(o, 2, -1)[0]
	applyMode(p, mode, 0)
	var change func(name string)
	change = func(name string) {
		defer p.Release(p.Mark())
		info, err := p.Stat(name)
		if err == nil {
			err = p.FS().Chmod(p.Path(name), applyMode(p, mode, info.Mode))
		}
		if err != nil {
			p.Warn("cannot change permissions of '%s': %v", name, err)
		} else if info.IsDir() && o.Has("R") {
			entries, _ := p.ReadDir(name)
			for _, entry := range entries {
				if entry.Type&fs.ModeSymlink == 0 {
					change(proc.Join(name, entry.Name))
				}
			}
		}
	}
	for _, name := range o.Operands[1:] {
		change(name)
	}
}

func mktemp(p *proc.Process) {
	o := p.Options("d|directory u|dry-run q|quiet t p= tmpdir? suffix=")
	template := append(p.Expect(o, 0, 1), "tmp.XXXXXXXXXX")[0]
	if len(o.Operands) == 0 || o.Has("t", "p", "tmpdir") {
		template = proc.Join(cmp.Or(o.Value("p", ""), o.Value("tmpdir", ""), p.Env["TMPDIR"], workspace.TempDir),
			template)
	}
	end := strings.LastIndexByte(template, 'X') + 1
	start := len(strings.TrimRight(template[:end], "X"))
	if end-start < 3 {
		p.Fatal("too few X's in template '%s'", template)
	}
	for {
		name := template[:start] + strings.Repeat(rand.Text(), (end-start)/20+1)[:end-start] + template[end:] +
			o.Value("suffix", "")
		var err error
		if o.Has("d") && !o.Has("u") {
			err = p.FS().Mkdir(p.Path(name), 0o700)
		} else if !o.Has("u") {
			_, err = p.OpenFile(name, proc.Overwrite|workspace.Exclusive, 0o600)
		}
		if err == nil {
			p.Println(name)
			return
		}
		if !proc.Is(err, "EEXIST") {
			p.Fatal("failed to create '%s': %v", template, err)
		}
	}
}
