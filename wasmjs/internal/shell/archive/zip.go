package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// selection is the patterns that say which members are wanted.
type selection struct {
	budget    *proc.Budget
	wildcards regex.Cache
	excluded  []string
}

// takeExcluded moves the operands that follow -x to the selection.
func (s *selection) takeExcluded(o *proc.Options) {
	if i := slices.IndexFunc(o.List, func(option proc.Option) bool { return option.Name == "x" }); i >= 0 {
		at := o.List[i].Position
		o.Operands, s.excluded = o.Operands[:at], o.Operands[at:]
	}
}

func (s *selection) matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return s.wildcards.Matches(s.budget, regex.Wildcard{Pattern: strings.TrimPrefix(pattern, "./")}, name)
	})
}

type zipper struct {
	*proc.Process
	selection
	o      *proc.Options
	writer *zip.Writer
	self   workspace.Info
	added  map[string]bool
}

func zipFiles(p *proc.Process) {
	p.Failure = 12
	o := p.Options("r|recurse-paths q|quiet j|junk-paths y|symlinks D X 0 9 x|exclude")
	z := zipper{Process: p, selection: selection{budget: p.Budget}, o: o, added: map[string]bool{}}
	z.takeExcluded(o)
	name := p.Expect(o, 2, -1)[0]
	var output io.Writer = p
	if name != "-" {
		if path.Ext(name) == "" {
			name += ".zip"
		}
		if _, err := p.Stat(name); err == nil {
			p.Lacks("adding to a zip file that exists")
		}
		file, err := p.Create(name)
		if err != nil {
			p.Fatal("could not create %s: %v", name, err)
		}
		output = file
		z.self, _ = p.Stat(name)
	}
	p.Hold(deflaterSize)
	z.writer = zip.NewWriter(bufio.NewWriterSize(output, 32<<10))
	for _, source := range o.Operands[1:] {
		z.add(source)
	}
	if _ = z.writer.Close(); len(z.added) == 0 { // A write that fails ends the process.
		_ = p.FS().Unlink(p.Path(name))
		p.Fatal("Nothing to do! (%s)", name)
	}
}

func (z *zipper) add(source string) {
	defer z.Release(z.Mark())
	info, err := z.Info(source, !z.o.Has("y"))
	if err != nil {
		z.Note("warning: name not matched: %s", source)
		return
	}
	name := strings.TrimLeft(path.Clean("/"+source), "/")
	if z.o.Has("j") {
		name = path.Base(name)
	}
	if info.IsDir() {
		name += "/"
	}
	isSelf := info.Ino != 0 && info.Ino == z.self.Ino && info.Mode == z.self.Mode
	if name != "/" && !isSelf && !z.added[name] && !z.matches(z.excluded, name) &&
		(!info.IsDir() || !z.o.Has("j", "D")) {
		z.store(source, name, info)
	}
	if info.IsDir() && z.o.Has("r") {
		entries, _ := z.ReadDir(source)
		for _, entry := range entries {
			z.add(proc.Join(source, entry.Name))
		}
	}
}

func (z *zipper) store(source, name string, info workspace.Info) {
	h, content := &zip.FileHeader{Name: name, Modified: info.ModTime.UTC()}, proc.Empty
	const smallest = 128 // Less is seldom made shorter.
	h.SetMode(info.Mode)
	if info.Mode&fs.ModeSymlink != 0 {
		target, _ := z.FS().Readlink(z.Path(source))
		content = strings.NewReader(target)
	} else if !info.IsDir() {
		file := z.MustOpen(source)
		defer file.Close()
		if content = file; info.Size >= smallest && !z.o.Has("0") {
			h.Method = zip.Deflate
		}
	}
	z.Keep(400 + 2*len(name))
	z.Burn(20_000)
	if z.added[name] = true; !z.o.Has("q") && z.o.Operands[0] != "-" {
		z.Println("  adding: " + name)
	}
	w, err := z.writer.CreateHeader(h)
	if err == nil {
		err = pump(z.Process, w, content, 2*deflateFuel)
	}
	if err != nil {
		z.Fatal("%s: %v", name, err)
	}
}

// zipSource charges for reading an archive. While its index is read, it charges for the memory of that too.
type zipSource struct {
	*proc.Process
	file    io.ReaderAt
	indexed bool
}

func (s *zipSource) ReadAt(data []byte, offset int64) (int, error) {
	if s.Burn(100 + len(data)/4); !s.indexed {
		s.Keep(8 * len(data))
	}
	return s.file.ReadAt(data, offset)
}

func openZip(p *proc.Process, name string) *zip.Reader {
	if _, err := p.Stat(name); err != nil && path.Ext(name) != ".zip" {
		name += ".zip"
	}
	file := p.MustOpen(name)
	if file.Raw == nil {
		p.Fatal("%s: cannot read an archive from a pipe", name)
	}
	// The library makes room at once for as many members as the archive claims, up to one for 30 bytes.
	source, mark := &zipSource{Process: p, file: file.Raw}, p.Mark()
	p.Hold(file.Size() / 3)
	r, err := zip.NewReader(source, int64(file.Size()))
	if err != nil {
		p.Fatal("%s: %v", name, err)
	}
	p.Release(mark)
	p.Hold(8*cap(r.File) + inflaterSize)
	source.indexed = true
	return r
}

func unzip(p *proc.Process) {
	p.Failure = 9
	o := p.Options("l t p q o n j d= x")
	s, x := selection{budget: p.Budget}, extractor{Process: p}
	s.takeExcluded(o)
	name, patterns := p.Expect(o, 1, -1)[0], o.Operands[1:]
	members := slices.DeleteFunc(openZip(p, name).File, func(f *zip.File) bool {
		p.Burn(10)
		return len(patterns) > 0 && !s.matches(patterns, f.Name) || s.matches(s.excluded, f.Name)
	})
	talks := !o.Has("q", "p")
	if talks {
		p.Println("Archive:  " + name)
	}
	if p.Failure = 2; o.Has("l") {
		listZip(p, members)
	}
	for _, f := range members {
		if !o.Has("l") {
			unzipOne(&x, o, f, talks)
		}
	}
	if x.finish(); o.Has("t") && p.Status == 0 && len(o.All("q")) < 2 {
		p.Printf("No errors detected in compressed data of %s.\n", name)
	}
	if p.Failure = 11; len(members) == 0 && len(patterns) > 0 {
		p.Fatal("filename not matched: %s", patterns[0])
	}
}

func listZip(p *proc.Process, members []*zip.File) {
	p.Print("  Length      Date    Time    Name\n---------  ---------- -----   ----\n")
	total := uint64(0)
	for _, f := range members {
		p.Printf("%9d  %s   %s\n", f.UncompressedSize64, f.Modified.Format("2006-01-02 15:04"), f.Name)
		total += f.UncompressedSize64
	}
	p.Printf("---------                     -------\n%9d                     %d file%s\n", total, len(members),
		map[bool]string{true: "s"}[len(members) != 1])
}

func unzipOne(x *extractor, o *proc.Options, f *zip.File, talks bool) {
	if f.Flags&1 != 0 {
		x.Lacks("an encrypted zip file")
	}
	x.Burn(2000)
	content, err := f.Open()
	if err != nil {
		x.Lacks("the compression of a member of this zip file")
	}
	defer content.Close()
	if o.Has("p", "t") {
		output := map[bool]io.Writer{true: x.Process, false: io.Discard}[o.Has("p")]
		if err := pump(x.Process, output, content, inflateFuel); err != nil {
			x.Warn("%s: %v", f.Name, err)
		} else if talks {
			x.Printf("    testing: %-22s   OK\n", f.Name)
		}
		return
	}
	name := strings.TrimLeft(f.Name, "/")
	if o.Has("j") {
		name = path.Base(name)
	}
	m := member{path: proc.Join(o.Value("d", ""), name), mode: f.Mode(), time: f.Modified}
	if m.mode.IsDir() {
		m.mode |= 0o700 | m.mode&0o044>>2 // An archive from Windows gives folders no right to search.
	}
	switch _, missing := x.Lstat(m.path); {
	case climbs(name) || name == "":
		x.Warn("%s: the name leads out of the folder", f.Name)
	case m.mode.IsDir() && (o.Has("j") || missing == nil), missing == nil && o.Has("n"):
	case missing == nil && !o.Has("o"):
		x.Note("%s exists: pass -o to replace it", m.path)
		x.Status = cmp.Or(x.Status, 1)
	default:
		if m.mode&fs.ModeSymlink != 0 {
			target, _ := io.ReadAll(io.LimitReader(content, 4096))
			m.link = string(target)
		}
		if talks && m.mode.IsDir() {
			x.Println("   creating: " + m.path)
		} else if talks {
			x.Printf("%11s: %-22s  \n", map[bool]string{true: "extracting", false: "inflating"}[f.Method == 0], m.path)
		}
		x.extract(m, content)
	}
}
