//go:build unix

package journal_test

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

// These tests drive the journal through a workspace, as jobs do. A step is a line such as "rename a b".

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func same(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatal(difference(got, want))
	}
}

// difference lists the lines that only one of two texts has, or else gives both whole.
func difference(got, want string) string {
	only := func(in, other string) string {
		others := strings.Split(other, "\n")
		return strings.Join(slices.DeleteFunc(strings.Split(in, "\n"), func(line string) bool {
			return slices.Contains(others, line)
		}), "\n")
	}
	if extra, missing := only(got, want), only(want, got); extra+missing != "" {
		got, want = extra, missing
	}
	return fmt.Sprintf("got:\n%s\nwant:\n%s", got, want)
}

// site is a files folder and the store that serves it.
type site struct {
	dir, cache string
	store      *journal.Store
	// stall is added to the time that each change of a killed process seems to take.
	stall time.Duration
}

// usersFiles are steps that fill a folder with a little of everything.
const usersFiles = `write a A; write b 9000*B; mkdir d; write d/a DA; write d/b DB; link d/b c; symlink a e; mkdir d/d;
	chmod d/d 700; chmod b 600; touch a 1000; touch b 2000; touch c 3000; touch d/a 4000`

func newSite(t testing.TB, cache string, options journal.Options) *site {
	s := &site{dir: workspace.RealPath(t.TempDir()), cache: cmp.Or(cache, t.TempDir())}
	s.stall = -time.Hour // A loaded machine must not decide what recovery does.
	options.CacheDir = s.cache
	s.store = journal.NewStore(options)
	s.edit(t, usersFiles)
	must(t, os.Symlink("../outside", s.dir+"/d/e"))
	return s
}

// onBothDisks runs a test with the store on the folder's file system, and on another.
func onBothDisks(t *testing.T, test func(t *testing.T, cache func() string)) {
	t.Run("one file system", func(t *testing.T) {
		t.Parallel()
		test(t, t.TempDir)
	})
	t.Run("two file systems", func(t *testing.T) {
		t.Parallel()
		other, err := os.MkdirTemp("/dev/shm", "jsandbox-test-")
		if err != nil {
			if os.Getenv("JSANDBOX_TEST_ALL") != "" {
				t.Fatal(err)
			}
			t.Skip("there is no second file system:", err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(other) })
		test(t, func() string {
			dir, err := os.MkdirTemp(other, "")
			must(t, err)
			return dir
		})
	})
}

// runningJob is a job in progress.
type runningJob struct {
	*workspace.FS
	open *workspace.File
}

func (s *site) begin(t testing.TB) *runningJob {
	w, err := workspace.New(workspace.Config{FilesDir: s.dir, Undo: s.store})
	must(t, err)
	t.Cleanup(w.Close)
	view, err := w.Begin(workspace.Run{})
	must(t, err)
	return &runningJob{FS: view}
}

func steps(script string) (all [][]string) {
	for step := range strings.SplitSeq(script, ";") {
		all = append(all, append(strings.Fields(step), "", ""))
	}
	return all
}

func (j *runningJob) do(t testing.TB, script string) *runningJob {
	t.Helper()
	for _, step := range steps(script) {
		must(t, j.step(step))
	}
	return j
}

func (j *runningJob) commit(t testing.TB) string {
	t.Helper()
	_, err := j.Commit(workspace.CommitOptions{})
	must(t, err)
	return j.UndoNote()
}

// run runs a whole job, and returns its note.
func (s *site) run(t testing.TB, script string) string {
	t.Helper()
	return s.begin(t).do(t, script).commit(t)
}

// edit changes the folder as another program would.
func (s *site) edit(t testing.TB, script string) {
	t.Helper()
	direct := &directJob{dir: s.dir}
	defer direct.close()
	for _, step := range steps(script) {
		must(t, direct.step(step))
	}
}

func (s *site) undo(t testing.TB) {
	t.Helper()
	_, err := s.store.Undo(t.Context(), s.dir, false)
	must(t, err)
}

func (s *site) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		return "missing"
	}
	return string(data)
}

// data expands 3*ab to ababab.
func data(text string) []byte {
	if count, piece, ok := strings.Cut(text, "*"); ok {
		return []byte(strings.Repeat(piece, int(number(count, 10))))
	}
	return []byte(text)
}

func number(text string, base int) int64 {
	n, _ := strconv.ParseInt(text, base, 64)
	return n
}

var openFlags = map[string]struct {
	ours   workspace.Flag
	theirs int
}{
	"write":  {workspace.WriteOnly | workspace.Create | workspace.Truncate, os.O_WRONLY | os.O_CREATE | os.O_TRUNC},
	"append": {workspace.WriteOnly | workspace.Create | workspace.Append, os.O_WRONLY | os.O_CREATE | os.O_APPEND},
	"claim":  {workspace.WriteOnly | workspace.Create | workspace.Exclusive, os.O_WRONLY | os.O_CREATE | os.O_EXCL},
	"update": {workspace.ReadWrite, os.O_RDWR},
}

// step performs one step. "write a X" opens, writes and closes. "open write a" leaves the file open, for
// the steps "put X OFFSET" and "cut SIZE".
func (j *runningJob) step(words []string) (err error) {
	a, b := "files/"+words[1], "files/"+words[2]
	switch words[0] {
	case "open":
		_ = j.step([]string{"close", "", ""})
		j.open, err = j.Open(b, openFlags[words[1]].ours, 0o644)
		return err
	case "put", "cut", "close":
		switch file := j.open; {
		case file == nil:
			return syscall.EBADF
		case words[0] == "put":
			_, err = file.WriteAt(data(words[1]), number(words[2], 10))
		case words[0] == "cut":
			err = file.Truncate(number(words[1], 10))
		default:
			j.open, err = nil, file.Close()
		}
		return err
	case "mkdir":
		return j.Mkdir(a, 0o755)
	case "remove":
		return j.Remove(a)
	case "rename":
		return j.Rename(a, b)
	case "link":
		return j.Link(a, b)
	case "symlink":
		return j.Symlink(words[1], b)
	case "chmod":
		return j.Chmod(a, fs.FileMode(number(words[2], 8)))
	case "touch":
		return j.Chtimes(a, time.Unix(number(words[2], 10), 0), time.Unix(number(words[2], 10), 0))
	}
	file, err := j.Open(a, openFlags[words[0]].ours, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data(words[2]))
	return errors.Join(err, file.Close())
}

// directJob performs steps with the system's own calls.
type directJob struct {
	dir  string
	open *os.File
}

func (j *directJob) close() {
	_ = j.open.Close()
	j.open = nil
}

func (j *directJob) step(words []string) (err error) {
	a, b := j.dir+"/"+words[1], j.dir+"/"+words[2]
	switch words[0] {
	case "open":
		j.close()
		j.open, err = os.OpenFile(b, openFlags[words[1]].theirs, 0o644)
		return err
	case "put", "cut", "close":
		switch file := j.open; {
		case file == nil:
			return syscall.EBADF
		case words[0] == "put":
			if _, err = file.Seek(number(words[2], 10), 0); err == nil {
				_, err = file.Write(data(words[1]))
			}
		case words[0] == "cut":
			err = file.Truncate(number(words[1], 10))
		default:
			j.close()
		}
		return err
	case "mkdir":
		return os.Mkdir(a, 0o755)
	case "remove":
		return os.Remove(a)
	case "rename":
		return syscall.Rename(a, b)
	case "link":
		return linkWithoutFollowing(a, b)
	case "symlink":
		return os.Symlink(words[1], b)
	case "chmod":
		return os.Chmod(a, fs.FileMode(number(words[2], 8)))
	case "touch":
		return os.Chtimes(a, time.Unix(number(words[2], 10), 0), time.Unix(number(words[2], 10), 0))
	}
	file, err := os.OpenFile(a, openFlags[words[0]].theirs, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data(words[2]))
	return errors.Join(err, file.Close())
}

func linkWithoutFollowing(from, to string) error {
	return unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0)
}

// snapshot describes a tree: names, modes, owners, contents, link targets and which names are one file.
// With times it has those of regular files too.
func snapshot(t testing.TB, dir string, times bool) string {
	t.Helper()
	var lines []string
	firstName := map[uint64]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		name, stat := path[len(dir)+1:], info.Sys().(*syscall.Stat_t)
		line := fmt.Sprintf("%s %v %d", name, info.Mode(), stat.Uid)
		if !info.IsDir() {
			firstName[stat.Ino] = cmp.Or(firstName[stat.Ino], name)
			line += " is " + firstName[stat.Ino]
		}
		if target, err := os.Readlink(path); err == nil {
			line += " -> " + target
		} else if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			must(t, err)
			line += fmt.Sprintf(" %.8q %d %x", content, len(content), crc32.ChecksumIEEE(content))
			if times {
				line += fmt.Sprint(" ", info.ModTime().UnixNano())
			}
		}
		lines = append(lines, line)
		return nil
	}))
	return strings.Join(lines, "\n")
}

func (s *site) snapshot(t testing.TB) string {
	t.Helper()
	return snapshot(t, s.dir, true)
}

// storedBytes adds up the files in the store.
func (s *site) storedBytes() (total int64) {
	_ = filepath.Walk(s.cache, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
