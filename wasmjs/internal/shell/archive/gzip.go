// Package archive has the commands tar, gzip, zip and their relatives. The formats are read and written by
// Go's libraries, a piece at a time, so that the work is charged and can be stopped.
package archive

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"tar": tape, "gzip": compress, "gunzip": compress, "zcat": compress, "zip": zipFiles, "unzip": unzip,
	}
}

const (
	// deflaterSize and inflaterSize are about the memory of a compressor and of a decompressor.
	deflaterSize, inflaterSize = 2 << 20, 256 << 10
	// These are the fuel for each byte of plain data.
	deflateFuel, inflateFuel = 3, 1
	defaultLevel             = 6
)

// pump copies data, and burns so much fuel for each byte.
func pump(p *proc.Process, to io.Writer, from io.Reader, fuel int) error {
	defer p.Release(p.Mark())
	for piece := make([]byte, 512); ; {
		n, err := from.Read(piece)
		p.Burn(20 + fuel*n)
		if _, failure := to.Write(piece[:n]); failure != nil {
			return failure
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		// Most members of an archive are small.
		if n == len(piece) && n < 32<<10 {
			p.Hold(4 * n)
			piece = make([]byte, 4*n)
		}
	}
}

func compress(p *proc.Process) {
	o := p.Options("# d|decompress|uncompress c|stdout|to-stdout k|keep f|force n|no-name q|quiet t|test " +
		"r|recursive fast best")
	c := compressor{
		Process: p, o: o, expands: p.Name != "gzip" || o.Has("d", "t"), prints: p.Name == "zcat" || o.Has("c", "t"),
		level: cmp.Or(map[string]int{"fast": 1, "best": 9}[o.Last("#", "fast", "best")], p.Int(o.Value("#", "6"))),
	}
	if c.level < 1 || c.level > 9 {
		p.Fatal("invalid level -%d", c.level)
	}
	p.Hold(deflaterSize)
	for _, name := range append(o.Operands, "-")[:max(len(o.Operands), 1)] {
		c.visit(name)
	}
}

type compressor struct {
	*proc.Process
	o               *proc.Options
	expands, prints bool
	level           int
}

// ignore reports a file that is passed over, which gives the status 2.
func (c *compressor) ignore(format string, args ...any) {
	if c.Status = cmp.Or(c.Status, 2); !c.o.Has("q") {
		c.Note(format, args...)
	}
}

func (c *compressor) visit(name string) {
	info, err := c.Info(name, c.prints || c.o.Has("f"))
	if _, missing := c.Stat(name + ".gz"); err != nil && c.expands && missing == nil {
		name += ".gz"
		info, err = c.Stat(name)
	}
	switch {
	case name == "-":
		c.toOutput(name, workspace.Info{})
	case err != nil:
		c.Warn("%s: %v", name, err)
	case info.IsDir() && c.o.Has("r"):
		defer c.Release(c.Mark())
		entries, _ := c.ReadDir(name)
		for _, entry := range entries {
			if entry.IsDir() || entry.Type.IsRegular() && (plainName(entry.Name) != "") == c.expands {
				c.visit(proc.Join(name, entry.Name))
			}
		}
	case info.IsDir():
		c.ignore("%s is a directory -- ignored", name)
	case c.prints:
		c.toOutput(name, info)
	case !info.Mode.IsRegular():
		c.Warn("%s is not a directory or a regular file - ignored", name)
	case c.expands && plainName(name) == "":
		c.ignore("%s: unknown suffix -- ignored", name)
	case c.expands:
		c.replace(name, plainName(name), info)
	case plainName(name) != "" && !c.o.Has("f"):
		c.Note("%s already has %s suffix -- unchanged", name, path.Ext(name))
	default:
		c.replace(name, name+".gz", info)
	}
}

// plainName returns the name that a compressed file has when it is expanded, or "".
func plainName(name string) string {
	if base, ok := strings.CutSuffix(name, ".tgz"); ok {
		return base + ".tar"
	}
	if base, ok := strings.CutSuffix(name, ".gz"); ok {
		return base
	}
	return ""
}

func (c *compressor) toOutput(name string, info workspace.Info) {
	var output io.Writer = c.Process
	if c.o.Has("t") {
		output = io.Discard
	}
	if err := c.convert(output, name, info); err != nil {
		c.Warn("%s: %v", name, err)
	}
}

func (c *compressor) replace(name, target string, info workspace.Info) {
	if _, err := c.Lstat(target); err == nil && !c.o.Has("f") {
		c.ignore("%s already exists; not overwritten", target)
		return
	}
	_ = c.FS().Unlink(c.Path(target)) // Creating it reports a failure.
	output, err := c.OpenFile(target, proc.Overwrite, info.Mode.Perm())
	if err != nil {
		c.Warn("%s: %v", target, err)
		return
	}
	if err = cmp.Or(c.convert(output, name, info), output.Close()); err != nil {
		_ = c.FS().Unlink(c.Path(target))
	} else if err = c.FS().Chtimes(c.Path(target), info.AccessTime, info.ModTime); err == nil && !c.o.Has("k") {
		err = c.FS().Unlink(c.Path(name))
	}
	if err != nil {
		c.Warn("%s: %v", name, err)
	}
}

const gzipMagic = "\x1f\x8b"

var errNotGzip = errors.New("not in gzip format")

func (c *compressor) convert(output io.Writer, name string, info workspace.Info) error {
	input, err := c.Open(name)
	if err != nil {
		return err
	}
	defer input.Close()
	if c.Burn(20_000); !c.expands {
		w, _ := gzip.NewWriterLevel(output, c.level)
		if w.OS = 3; name != "-" && !c.o.Has("n") {
			w.ModTime = info.ModTime
			if base := path.Base(name); !strings.ContainsFunc(base, func(r rune) bool { return r > '~' }) {
				w.Name = base
			}
		}
		return cmp.Or(pump(c.Process, w, input, deflateFuel), w.Close())
	}
	start, whole := peek(input, len(gzipMagic))
	if start != gzipMagic && c.prints && c.o.Has("f") {
		return pump(c.Process, output, whole, 0)
	} else if start != gzipMagic {
		return errNotGzip
	}
	r, err := gzip.NewReader(whole)
	if err == nil {
		err = pump(c.Process, output, r, inflateFuel)
	}
	if err == gzip.ErrHeader && r != nil {
		c.ignore("%s: decompression OK, trailing garbage ignored", name)
		return nil
	}
	return err
}

// peek returns the start of an input, and a reader of all of it.
func peek(r io.Reader, count int) (start string, whole io.Reader) {
	data := make([]byte, count)
	n, _ := io.ReadFull(r, data)
	return string(data[:n]), io.MultiReader(strings.NewReader(string(data[:n])), r)
}
