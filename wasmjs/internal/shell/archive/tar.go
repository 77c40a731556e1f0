package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

type archiver struct {
	*proc.Process
	o         *proc.Options
	excluded  []string
	wildcards regex.Cache
	// ownerWidth is that of the widest owner and size that have been listed.
	ownerWidth int
	warned     bool

	writer *tar.Writer
	self   workspace.Info
	// linked has the name under which each file with several names was stored.
	linked map[uint64]string
}

// operand is a name, and the folder that the flags -C before it lead to.
type operand struct{ dir, name string }

// withDashes rewrites the old style, as in `tar czf a.tgz b`.
func withDashes(args []string) (rewritten []string) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	rest := args[1:]
	for _, letter := range args[0][:min(len(args[0]), 64)] {
		if rewritten = append(rewritten, "-"+string(letter)); strings.ContainsRune("fCTX", letter) && len(rest) > 0 {
			rewritten, rest = append(rewritten, rest[0]), rest[1:]
		}
	}
	return append(rewritten, rest...)
}

func tape(p *proc.Process) {
	p.Failure, p.Args = 2, withDashes(p.Args)
	o := p.Options("c|create x|extract|get t|list f|file= z|gzip|gunzip a|auto-compress v|verbose C|directory= " +
		"exclude= X|exclude-from= exclude-vcs T|files-from= null strip-components|strip= O|to-stdout " +
		"h|dereference k|keep-old-files skip-old-files overwrite m|touch p|preserve-permissions|same-permissions " +
		"o|no-same-owner no-same-permissions wildcards no-recursion sort= mtime= owner= group= numeric-owner")
	t := archiver{Process: p, o: o, excluded: o.All("exclude"), ownerWidth: 19, linked: map[uint64]string{}}
	for _, name := range o.All("X") {
		t.excluded = append(t.excluded, p.SplitLines(p.MustRead(name), '\n')...)
	}
	if o.Has("exclude-vcs") {
		t.excluded = append(t.excluded, ".git", ".gitignore", ".gitattributes", ".gitmodules", ".svn", ".hg")
	}
	if order := o.Value("sort", "name"); order != "name" && order != "none" {
		p.LacksFlag("--sort=" + order)
	}
	p.Hold(deflaterSize + inflaterSize)
	switch operands, dir := t.operands(); o.Last("c", "x", "t") {
	case "":
		p.Fatal("You must specify one of the '-ctx' options")
	case "c":
		t.create(operands)
	default:
		t.read(operands, dir)
	}
}

func under(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return proc.Join(dir, name)
}

func (t *archiver) operands() (list []operand, dir string) {
	done := 0
	for _, option := range append(t.o.List, proc.Option{Position: len(t.o.Operands)}) {
		names := t.o.Operands[done:option.Position]
		if done = option.Position; option.Name == "T" {
			names = slices.Concat(names, t.SplitLines(t.MustRead(option.Value), t.o.LineEnd("null")))
		}
		for _, name := range names {
			if t.Hold(64); name != "" {
				list = append(list, operand{dir, name})
			}
		}
		if option.Name == "C" {
			if dir = under(dir, option.Value); !t.IsDir(dir) {
				t.Fatal("%s: Cannot open: No such file or directory", dir)
			}
		}
	}
	return list, dir
}

// isExcluded matches the patterns against every run of the names in a path.
func (t *archiver) isExcluded(name string) bool {
	for _, pattern := range t.excluded {
		for rest, more := strings.TrimRight(name, "/"), true; more; _, rest, more = strings.Cut(rest, "/") {
			if t.covers(pattern, rest) {
				return true
			}
		}
	}
	return false
}

// covers reports whether a pattern matches a path or a folder above it.
func (t *archiver) covers(pattern, name string) bool {
	return t.wildcards.Matches(t.Budget, regex.Wildcard{Pattern: pattern}, name) ||
		t.wildcards.Matches(t.Budget, regex.Wildcard{Pattern: pattern + "/*"}, name)
}

// relative drops the start of a name that would lead out of the folder.
func (t *archiver) relative(name string) string {
	short := name
	if i := strings.LastIndex("/"+name+"/", "/../"); i >= 0 {
		short = name[min(i+3, len(name)):]
	}
	if short = strings.TrimLeft(short, "/"); short != name && !t.warned {
		t.warned = true
		t.Note("Removing leading `%s' from member names", name[:len(name)-len(short)])
	}
	return cmp.Or(short, ".")
}

func (t *archiver) create(operands []operand) {
	name := t.o.Value("f", "-")
	if len(operands) == 0 && !t.o.Has("T") {
		t.Fatal("Cowardly refusing to create an empty archive")
	}
	if suffix := path.Ext(name); t.o.Has("a") && !slices.Contains([]string{".gz", ".tgz", ".tar", ""}, suffix) {
		t.Lacks("the compression of " + suffix + " files")
	}
	var output io.Writer = t.Process
	if name != "-" {
		file, err := t.Create(name)
		if err != nil {
			t.Fatal("%s: Cannot open: %v", name, err)
		}
		output = file
		t.self, _ = t.Stat(name)
	}
	buffered := bufio.NewWriterSize(output, 32<<10)
	counted := &counter{Writer: buffered}
	var compressed *gzip.Writer
	if t.o.Has("z") || t.o.Has("a") && plainName(name) != "" {
		compressed, _ = gzip.NewWriterLevel(buffered, defaultLevel)
		counted.Writer = compressed
	}
	t.writer = tar.NewWriter(counted)
	for _, o := range operands {
		t.add(under(o.dir, o.name), o.name)
	}
	// A write that fails ends the process.
	const recordSize = 10240
	_ = t.writer.Close()
	if _, _ = counted.Write(make([]byte, (recordSize-counted.count%recordSize)%recordSize)); compressed != nil {
		_ = compressed.Close()
	}
	_ = buffered.Flush()
}

type counter struct {
	io.Writer
	count int64
}

func (c *counter) Write(data []byte) (int, error) {
	c.count += int64(len(data))
	return c.Writer.Write(data)
}

// owner reads the value of --owner or --group.
func (t *archiver) owner(flag string) (name string, id int) {
	name, id = t.o.Value(flag, proc.User), proc.UserID
	if n, err := strconv.Atoi(name); name == "root" || name == "0" {
		name, id = "root", 0
	} else if err == nil {
		name, id = "", n
	}
	if t.o.Has("numeric-owner") {
		name = ""
	}
	return name, id
}

func (t *archiver) header(source, name string, info workspace.Info) *tar.Header {
	h := &tar.Header{
		Name: t.relative(name), Mode: int64(info.Mode.Perm()), ModTime: info.ModTime.Truncate(time.Second),
		Format: tar.FormatGNU,
	}
	h.Uname, h.Uid = t.owner("owner")
	h.Gname, h.Gid = t.owner("group")
	if t.o.Has("mtime") {
		h.ModTime = format.Date(t.Process, t.o.Value("mtime", ""), format.Zone(t.Process))
	}
	switch {
	case info.IsDir():
		h.Typeflag, h.Name = tar.TypeDir, strings.TrimRight(h.Name, "/")+"/"
	case info.Mode&fs.ModeSymlink != 0:
		h.Typeflag, h.Mode = tar.TypeSymlink, 0o777
		h.Linkname, _ = t.FS().Readlink(t.Path(source))
	case t.linked[info.Ino] != "":
		h.Typeflag, h.Linkname = tar.TypeLink, t.linked[info.Ino]
	default:
		if h.Typeflag, h.Size = tar.TypeReg, info.Size; info.Links > 1 {
			t.Keep(64 + len(h.Name))
			t.linked[info.Ino] = h.Name
		}
	}
	return h
}

func (t *archiver) add(source, name string) {
	defer t.Release(t.Mark())
	if t.isExcluded(name) {
		return
	}
	info, err := t.Info(source, t.o.Has("h"))
	switch {
	case err != nil:
		t.Warn("%s: Cannot stat: %v", name, err)
		return
	case info.Ino != 0 && info.Ino == t.self.Ino && info.Mode == t.self.Mode:
		t.Note("%s: file is the archive; not dumped", name)
		return
	}
	h, content := t.header(source, name, info), proc.Empty
	if h.Size > 0 {
		file, err := t.Open(under(".", source))
		if err != nil {
			t.Warn("%s: Cannot open: %v", name, err)
			return
		}
		defer file.Close()
		content = io.LimitReader(file, h.Size)
	}
	if t.Burn(2000); t.o.Has("v") {
		t.report(h, len(t.o.All("v")) > 1, t.o.Value("f", "-") == "-")
	}
	if err = t.writer.WriteHeader(h); err == nil {
		err = cmp.Or(pump(t.Process, t.writer, content, deflateFuel), t.writer.Flush())
	}
	if err != nil {
		t.Fatal("%s: %v", name, err)
	}
	if info.IsDir() && !t.o.Has("no-recursion") {
		entries, err := t.ReadDir(source)
		if err != nil {
			t.Warn("%s: Cannot open: %v", name, err)
		}
		for _, entry := range entries {
			t.add(proc.Join(source, entry.Name), proc.Join(name, entry.Name))
		}
	}
}

func (t *archiver) report(h *tar.Header, long, toErrors bool) {
	line := h.Name
	if long {
		if t.o.Has("numeric-owner") {
			h.Uname, h.Gname = "", ""
		}
		mode, size := format.Mode(h.FileInfo().Mode()), strconv.FormatInt(h.Size, 10)
		owner := cmp.Or(h.Uname, strconv.Itoa(h.Uid)) + "/" + cmp.Or(h.Gname, strconv.Itoa(h.Gid))
		t.ownerWidth = max(t.ownerWidth, len(owner)+1+len(size))
		switch h.Typeflag {
		case tar.TypeSymlink:
			line += " -> " + h.Linkname
		case tar.TypeLink:
			mode, line = "h"+mode[1:], line+" link to "+h.Linkname
		}
		line = mode + " " + owner + strings.Repeat(" ", t.ownerWidth-len(owner)-len(size)) + size +
			h.ModTime.In(format.Zone(t.Process)).Format(" 2006-01-02 15:04 ") + line
	}
	if toErrors {
		t.Log(line + "\n")
	} else {
		t.Println(line)
	}
}

// open returns the archive's content, whose compression it tells by the first bytes.
func (t *archiver) open() io.Reader {
	name := t.o.Value("f", "-")
	file, err := t.Open(name)
	if err != nil {
		t.Fatal("%s: Cannot open: %v", name, err)
	}
	start, whole := peek(bufio.NewReaderSize(file, 32<<10), 6)
	for magic, kind := range map[string]string{"BZh9": "bzip2", "\xfd7zXZ": "xz", "\x28\xb5\x2f\xfd": "zstd"} {
		if strings.HasPrefix(start, magic) {
			t.Lacks("an archive that is compressed with " + kind)
		}
	}
	if !strings.HasPrefix(start, gzipMagic) && !t.o.Has("z") {
		return whole
	}
	expanded, err := gzip.NewReader(whole)
	if err != nil {
		t.Fatal("%s: %v", name, errNotGzip)
	}
	return chargedReader{t.Process, expanded}
}

// chargedReader charges for what is expanded, even if the archive's reader only skips it.
type chargedReader struct {
	p *proc.Process
	io.Reader
}

func (r chargedReader) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	r.p.Burn(10 + inflateFuel*n)
	return n, err
}

func (t *archiver) read(operands []operand, dir string) {
	input, x, found := t.open(), extractor{Process: t.Process}, map[string]bool{}
	if t.o.Has("p") {
		t.Umask = 0
	}
	t.Hold(4 << 20) // A header may have a megabyte of each of several kinds.
	lists, verbosity := t.o.Last("x", "t") == "t", len(t.o.All("v"))
	for r, mark := tar.NewReader(input), t.Mark(); ; t.Release(mark) {
		h, err := r.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			x.finish()
			t.Fatal("This does not look like a tar archive, or it is damaged: %v", err)
		}
		t.Burn(500 + len(h.Name))
		if h.Typeflag == tar.TypeXGlobalHeader || !t.isWanted(operands, h.Name, found) || t.isExcluded(h.Name) {
			continue
		}
		if lists || verbosity > 0 {
			t.report(h, verbosity > 1 || lists && verbosity > 0, t.o.Has("O"))
		}
		if lists {
			continue
		}
		if !t.o.Has("O") {
			t.extract(&x, h, r, dir)
		} else if err := pump(t.Process, t.Process, r, 0); err != nil {
			t.Fatal("%s: %v", h.Name, err)
		}
	}
	x.finish()
	// The checksum comes last, and the writer of a pipe would break if its padding were left unread.
	if err := pump(t.Process, io.Discard, input, 0); err != nil && err != gzip.ErrHeader {
		t.Warn("%v", err)
	}
	for _, o := range operands {
		if !found[o.name] {
			t.Warn("%s: Not found in archive", o.name)
		}
	}
}

func (t *archiver) isWanted(operands []operand, name string, found map[string]bool) bool {
	wanted := len(operands) == 0
	for _, o := range operands {
		t.Burn(5)
		given := strings.TrimRight(o.name, "/")
		if strings.HasPrefix(name+"/", given+"/") || t.o.Has("wildcards") && t.covers(given, name) {
			wanted, found[o.name] = true, true
		}
	}
	return wanted
}

// destination returns where a name is extracted to, or "" if nothing is left of it.
func (t *archiver) destination(dir, name string) string {
	name = t.relative(name)
	for count := t.Int(t.o.Value("strip-components", "0")); count > 0 && name != ""; count-- {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	if name == "" {
		return ""
	}
	return proc.Join(dir, name)
}

func (t *archiver) extract(x *extractor, h *tar.Header, content io.Reader, dir string) {
	if climbs(h.Name) {
		t.Warn("%s: Member name contains '..'", h.Name)
		return
	}
	m := member{path: t.destination(dir, h.Name), mode: h.FileInfo().Mode(), time: h.ModTime, link: h.Linkname}
	if t.o.Has("m") {
		m.time = time.Now()
	}
	if h.Typeflag == tar.TypeLink {
		m.link = t.destination(dir, h.Linkname)
	} else if h.Typeflag != tar.TypeSymlink {
		m.link = ""
	}
	if m.path == "" {
		return
	}
	switch _, missing := t.Lstat(m.path); {
	case m.mode&(fs.ModeDevice|fs.ModeNamedPipe) != 0:
		t.Warn("%s: Cannot mknod: Operation not permitted", h.Name)
	case missing == nil && !m.mode.IsDir() && t.o.Has("k"):
		t.Warn("%s: Cannot open: File exists", h.Name)
	case missing != nil || !t.o.Has("skip-old-files"):
		x.extract(m, content)
	}
}
