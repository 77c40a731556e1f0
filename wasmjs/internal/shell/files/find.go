package files

import (
	"cmp"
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

// found is a file that find is looking at.
type found struct {
	path, root string
	depth      int
	pruned     bool
	workspace.Info
}

type predicate func(*found) bool

type finder struct {
	*proc.Process
	expression               predicate
	minDepth, maxDepth       int
	follow, contentsFirst    bool
	acts, extended, quitting bool
	now                      time.Time
	// latest is the argument that was parsed last.
	latest    string
	wildcards regex.Cache
	// batches run what -exec ... + has collected.
	batches []func()
}

// maxTerms bounds the expression, and so the depth of its parser.
const maxTerms = 10_000

func find(p *proc.Process) {
	f := finder{Process: p, maxDepth: math.MaxInt, now: time.Now()}
	for f.next("-L", "-P") {
		f.follow = f.follow || f.latest == "-L"
	}
	count := slices.IndexFunc(append(slices.Clip(p.Args), "("), func(arg string) bool {
		return len(arg) > 1 && arg[0] == '-' || arg == "(" || arg == "!"
	})
	roots := append(p.Args[:count:count], ".")[:max(count, 1)]
	if p.Args = p.Args[count:]; len(p.Args) > maxTerms {
		p.Fatal("the expression is too long")
	}
	if f.expression = f.either(); len(p.Args) > 0 {
		p.Fatal("unexpected '%s'", p.Args[0])
	}
	for _, root := range roots {
		f.visit(root, root, nil)
	}
	for _, flush := range f.batches {
		flush()
	}
}

func (f *finder) visit(name, root string, ancestors []workspace.Info) {
	info, err := f.Info(name, f.follow)
	if err != nil && f.follow {
		info, err = f.Lstat(name)
	}
	if err != nil {
		f.Warn("'%s': %v", name, err)
		return
	}
	if f.follow && slices.ContainsFunc(ancestors, func(a workspace.Info) bool { return proc.SameFile(a, info) }) {
		f.Warn("File system loop detected at '%s'", name)
		return
	}
	defer f.Release(f.Mark())
	file := found{path: name, root: root, depth: len(ancestors), Info: info}
	evaluate := func() {
		if file.depth >= f.minDepth && !f.quitting && f.expression(&file) && !f.acts {
			f.Println(name)
		}
	}
	if !f.contentsFirst {
		evaluate()
	}
	if info.IsDir() && !file.pruned && file.depth < f.maxDepth && !f.quitting {
		entries, err := f.ReadDir(name)
		if err != nil {
			f.Warn("'%s': %v", name, err)
		}
		ancestors = append(ancestors, info)
		for _, entry := range entries {
			f.visit(proc.Join(name, entry.Name), root, ancestors)
		}
	}
	if f.contentsFirst {
		evaluate()
	}
}

// next takes the next argument if it is one of the words.
func (f *finder) next(words ...string) bool {
	if len(f.Args) == 0 || !slices.Contains(words, f.Args[0]) {
		return false
	}
	f.take()
	return true
}

func (f *finder) take() string {
	if len(f.Args) == 0 {
		f.Fatal("missing argument to `%s'", f.latest)
	}
	f.latest, f.Args = f.Args[0], f.Args[1:]
	return f.latest
}

func always(*found) bool { return true }

func (f *finder) either() predicate {
	var alternatives [][]predicate
	for more := true; more; more = f.next("-o", "-or") {
		var terms []predicate
		for len(f.Args) > 0 && !slices.Contains([]string{"-o", "-or", ")"}, f.Args[0]) {
			f.next("-a", "-and")
			terms = append(terms, f.term())
		}
		alternatives = append(alternatives, terms)
	}
	return func(file *found) bool {
		return slices.ContainsFunc(alternatives, func(terms []predicate) bool {
			f.Burn(5 * len(terms))
			return !slices.ContainsFunc(terms, func(term predicate) bool { return !term(file) })
		})
	}
}

func (f *finder) term() predicate {
	switch word := f.take(); word {
	case "!", "-not":
		inner := f.term()
		return func(file *found) bool { return !inner(file) }
	case "(":
		inner := f.either()
		if !f.next(")") {
			f.Fatal("invalid expression; I was expecting to find a ')'")
		}
		return inner
	case "-maxdepth":
		f.maxDepth = f.Int(f.take())
	case "-mindepth":
		f.minDepth = f.Int(f.take())
	case "-depth":
		f.contentsFirst = true
	case "-regextype":
		if f.extended = f.next("posix-extended", "posix-egrep", "egrep"); !f.extended {
			f.LacksFlag("-regextype " + f.take())
		}
	case "-true", "-xdev", "-mount":
	case "-false":
		return func(*found) bool { return false }
	case "-prune":
		return func(file *found) bool { file.pruned = true; return true }
	case "-quit":
		return func(*found) bool { f.quitting = true; return false }
	case "-print", "-print0", "-printf", "-delete", "-exec", "-execdir":
		f.acts = true
		return f.action(word)
	default:
		if !strings.HasPrefix(word, "-") {
			f.Fatal("paths must precede expression: `%s'", word)
		}
		return f.test(word)
	}
	return always
}

func typeLetter(mode fs.FileMode) string { return strings.Replace(format.Mode(mode)[:1], "-", "f", 1) }

func (f *finder) test(word string) predicate {
	switch word {
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		w, byBase := regex.Wildcard{Pattern: f.take(), IgnoreCase: word[1] == 'i'}, word == "-name" || word == "-iname"
		return func(file *found) bool {
			if byBase {
				return f.wildcards.Matches(f.Budget, w, path.Base(file.path))
			}
			return f.wildcards.Matches(f.Budget, w, file.path)
		}
	case "-regex", "-iregex":
		pattern, options := f.take(), regex.Options{Dialect: regex.Extended, Whole: true, IgnoreCase: word[1] == 'i'}
		if !f.extended {
			// Emacs's syntax is the basic one, but for its bare + and ?.
			options.Dialect = regex.Basic
			pattern = strings.NewReplacer(`\\`, `\\`, `\+`, `+`, `\?`, `?`, `+`, `\+`, `?`, `\?`).Replace(pattern)
		}
		r := regex.MustCompile(f.Process, options, pattern)
		return func(file *found) bool { return r.Match(file.path) }
	case "-type", "-xtype":
		letters := f.take()
		if strings.Trim(letters, "bcdflps,") != "" {
			f.Fatal("Unknown argument to -type: %s", letters)
		}
		return func(file *found) bool {
			if word == "-xtype" {
				if other, err := f.Info(file.path, !f.follow); err == nil {
					return strings.Contains(letters, typeLetter(other.Mode))
				}
			}
			return strings.Contains(letters, typeLetter(file.Mode))
		}
	case "-empty":
		return func(file *found) bool {
			if !file.IsDir() {
				return file.Mode.IsRegular() && file.Size == 0
			}
			entries, err := f.ReadDir(file.path)
			return err == nil && len(entries) == 0
		}
	case "-size":
		text := f.take()
		number := strings.TrimRight(text, "bckMG")
		unit := cmp.Or(map[string]int64{"c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[text[len(number):]], 512)
		return f.compared(number, func(file *found) int { return int((file.Size + unit - 1) / unit) })
	case "-links":
		return f.compared(f.take(), func(file *found) int { return file.Links })
	case "-mtime":
		days := func(file *found) int { return int(math.Floor(f.now.Sub(file.ModTime).Hours() / 24)) }
		return f.compared(f.take(), days)
	case "-mmin":
		text := f.take()
		round := map[bool]func(float64) float64{true: math.Floor, false: math.Ceil}[strings.HasPrefix(text, "-")]
		return f.compared(text, func(file *found) int { return int(round(f.now.Sub(file.ModTime).Minutes())) })
	case "-newer":
		than := mustStat(f.Process, f.take()).ModTime
		return func(file *found) bool { return file.ModTime.After(than) }
	case "-newermt":
		than := format.Date(f.Process, f.take(), format.Zone(f.Process))
		return func(file *found) bool { return file.ModTime.After(than) }
	case "-perm":
		text := f.take()
		mode := applyMode(f.Process, strings.TrimLeft(text, "-/"), 0)
		return func(file *found) bool {
			return file.Mode.Perm() == mode || text[0] == '-' && file.Mode&mode == mode ||
				text[0] == '/' && file.Mode&mode != 0
		}
	case "-readable", "-writable", "-executable":
		wanted := map[byte]fs.FileMode{'r': 0o400, 'w': 0o200, 'e': 0o100}[word[1]]
		return func(file *found) bool { return f.FS().Access(f.Path(file.path), wanted) == nil }
	}
	f.LacksFlag(word)
	return nil
}

// compared tests a measure against N, +N or -N.
func (f *finder) compared(text string, measure func(*found) int) predicate {
	digits := strings.TrimLeft(text, "+-")
	n, order := f.Int(digits), map[string]int{"+": 1, "-": -1}[text[:len(text)-len(digits)]]
	return func(file *found) bool { return cmp.Compare(measure(file), n) == order }
}

func (f *finder) action(word string) predicate {
	switch word {
	case "-print", "-print0":
		end := map[string]byte{"-print": '\n'}[word]
		return func(file *found) bool { f.PrintLine(file.path, end); return true }
	case "-printf":
		layout, _ := format.Unescape(f.Budget, f.take(), format.Printf)
		return func(file *found) bool {
			printFields(f.Process, layout, func(verb byte, rest *string) string { return f.field(file, verb, rest) })
			return true
		}
	case "-delete":
		f.contentsFirst = true
		return func(file *found) bool { return file.path == "." || remove(f.Process, file.path, false, false, false) }
	}
	var args []string
	for !f.next(";") {
		if len(args) > 1 && args[len(args)-1] == "{}" && word == "-exec" && f.next("+") {
			return f.batch(args[:len(args)-1])
		}
		args = append(args, f.take())
	}
	if len(args) == 0 {
		f.Fatal("missing argument to `%s'", word)
	}
	return func(file *found) bool {
		command, name := f.Child(slices.Clone(args)...), file.path
		if word == "-execdir" {
			command.Dir, name = path.Clean(f.Path(parentOf(name))), "./"+path.Base(name)
		}
		for i, arg := range args {
			f.Hold(len(arg) + strings.Count(arg, "{}")*len(name))
			command.Args[i] = strings.ReplaceAll(arg, "{}", name)
		}
		return f.Spawn(command) == 0
	}
}

func (f *finder) batch(args []string) predicate {
	var names []string
	size := 0
	flush := func() {
		if len(names) > 0 && f.Spawn(f.Child(slices.Concat(args, names)...)) != 0 {
			f.Status = 1
		}
		names, size = nil, 0
	}
	f.batches = append(f.batches, flush)
	return func(file *found) bool {
		if names, size = append(names, file.path), size+len(file.path)+1; size > 128<<10 {
			flush()
		}
		return true
	}
}

func (f *finder) field(file *found, verb byte, rest *string) string {
	switch verb {
	case 'p':
		return file.path
	case 'f':
		return path.Base(file.path)
	case 'h':
		return parentOf(file.path)
	case 'P':
		return strings.TrimPrefix(file.path[len(file.root):], "/")
	case 'd':
		return strconv.Itoa(file.depth)
	case 'y':
		return typeLetter(file.Mode)
	case 'k':
		return sizeText(diskSize(file.Info), 1024, false)
	case 'l':
		target, _ := f.FS().Readlink(f.Path(file.path))
		return target
	case 'T':
		part := (*rest)[:min(len(*rest), 1)]
		*rest = (*rest)[len(part):]
		layout := cmp.Or(map[string]string{"@": "%s.%N0", "S": "%S.%N0", "T": "%T.%N0", "+": "%F+%T.%N0"}[part],
			"%"+part)
		return format.Time(f.Budget, file.ModTime.In(format.Zone(f.Process)), layout)
	}
	i := strings.IndexByte("smMnugi", verb)
	if i < 0 {
		f.Lacks("the directive %" + string(rune(verb)) + " of find")
	}
	return statField(f.Process, "saAhUGi"[i], file.path, file.Info)
}
