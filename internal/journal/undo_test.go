//go:build unix

package journal_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
)

func TestUndoNeverDestroysALaterEdit(t *testing.T) {
	for _, test := range []struct{ job, edit, conflict string }{
		{"write a new", "write a own", "a"},
		{"write a new; touch a 5000", "write a NEW; touch a 5000", "a"},
		{"write a new", "remove a", "a"},
		{"write a new", "chmod a 600", "a"},
		{"write n new", "append n !", "n"},
		{"append a +", "append a !", "a"},
		{"remove a", "write a own", "a"},
		{"rename a n", "append n !", "n"},
		{"rename a n", "write a own", "n"},
		{"write t new; rename t a", "append a !", "a"},
		{"rename d n; write n/a new", "append n/a !", "d/a"},
		{"link a n", "remove a", "n"},
		{"symlink a n", "remove n; write n own", "n"},
		{"chmod d 700", "chmod d 750", "d"},
	} {
		t.Run(test.job+", then "+test.edit, func(t *testing.T) {
			s := newSite(t, "", journal.Options{})
			s.run(t, "write b other; "+test.job)
			s.edit(t, test.edit)
			edited := s.snapshot(t)
			_, err := s.store.Undo(t.Context(), s.dir, false)
			conflict, ok := errors.AsType[*journal.ConflictError](err)
			if !ok || !strings.HasSuffix(conflict.Edited[0], filepath.Base(test.conflict)) {
				t.Fatalf("got %v, want a conflict in %s", err, test.conflict)
			}
			same(t, s.snapshot(t), edited)

			undone, err := s.store.Undo(t.Context(), s.dir, true)
			must(t, err)
			same(t, fmt.Sprint(undone.Skipped.Edited), fmt.Sprint(conflict.Edited))
			same(t, s.read("b"), string(data("9000*B")))
			for _, mark := range []string{`own"`, `!"`, `NEW"`} {
				if strings.Contains(edited, mark) && !strings.Contains(s.snapshot(t), mark) {
					t.Errorf("the edit is gone:\n%s", s.snapshot(t))
				}
			}
		})
	}
}

func TestAnEditDuringTheJobIsNotDestroyed(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	running := s.begin(t).do(t, "update a 1")
	s.edit(t, "append a own")
	if running.do(t, "update a 2").Revert(t.Context(), nil) {
		t.Error("the job was reverted")
	}
	running.do(t, "write n more").commit(t)
	if _, err := s.store.Undo(t.Context(), s.dir, false); err == nil {
		t.Error("the job was undone")
	}
	same(t, s.read("a"), "2own")
}

func TestUndoLeavesWhatOthersAdded(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	s.run(t, "mkdir out; write out/a A")
	s.edit(t, "write out/own own; write b own")
	s.undo(t)
	same(t, s.read("out/a")+s.read("out/own")+s.read("b"), "missingownown")
	if _, err := s.store.Undo(t.Context(), s.dir, false); !errors.Is(err, journal.ErrNothingToUndo) {
		t.Error(err)
	}
}

func TestInterleavedAppendsAreTakenOutOneJobAtATime(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	one, two, eleven := s.begin(t), s.begin(t), s.begin(t)
	for range 2 {
		two.do(t, "append log 22,")
		one.do(t, "append log 1,")
		eleven.do(t, "append log 11,")
	}
	s.edit(t, "append log own,")
	if !two.Revert(t.Context(), nil) || !one.Revert(t.Context(), nil) {
		t.Fatal("a job was not reverted")
	}
	same(t, s.read("log"), "11,11,own,")

	one, two = s.begin(t).do(t, "append a 1"), s.begin(t).do(t, "append a 2")
	one.do(t, "append a 3").commit(t)
	two.commit(t)
	s.undo(t)
	same(t, s.read("a"), "A2")
	s.undo(t)
	same(t, s.read("a"), "A")
}

func TestOtherJobsSurviveARevertOfWhatTheyUse(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	promoted, other := s.begin(t).do(t, "mkdir out; append log 1"), s.begin(t).do(t, "open append log")
	if !promoted.Revert(t.Context(), nil) {
		t.Fatal("the job was not reverted")
	}
	other.do(t, "put 2 0; write out/a A").commit(t)
	same(t, s.read("log")+s.read("out/a"), "2A")
	if s.begin(t).step(steps("write nowhere/a A")[0]) == nil {
		t.Error("a folder that nobody had made was created")
	}
}

func TestOnlyWhatChangesIsKept(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	s.edit(t, "open write large; cut 1000000000; put old 500000000")
	s.run(t, "open update large; put new 500000000; put newer 500000000; close; append large +; rename large moved")
	s.run(t, "write scratch 1000000*x; remove scratch")
	if size := s.storedBytes(); size > 16<<10 {
		t.Errorf("the store holds %d bytes", size)
	}
	s.undo(t)
	s.undo(t)
	file, err := os.Open(s.dir + "/large")
	must(t, err)
	defer file.Close()
	page := make([]byte, 5)
	_, err = file.ReadAt(page, 500000000)
	info, statErr := file.Stat()
	must(t, err, statErr)
	same(t, fmt.Sprintf("%q %d", page, info.Size()), `"old\x00\x00" 1000000000`)
}

func TestTheStoreIsBounded(t *testing.T) {
	count := func(s *site) int {
		jobs, err := s.store.List(t.Context(), s.dir)
		must(t, err)
		return len(jobs)
	}
	const bound = 1 << 20
	s := newSite(t, "", journal.Options{MaxSize: bound})
	neighbour := newSite(t, s.cache, journal.Options{MaxSize: bound})
	for i := range 8 {
		s.run(t, fmt.Sprintf("write a 300000*%d", i))
		neighbour.run(t, fmt.Sprintf("write a 300000*%d", i))
	}
	if size := s.storedBytes(); size > bound || count(s)+count(neighbour) != 3 {
		t.Errorf("the store holds %d bytes, and %d and %d jobs", size, count(s), count(neighbour))
	}

	s.edit(t, "write huge 2000000*h")
	running := s.begin(t).do(t, "remove huge; remove b")
	if running.Revert(t.Context(), nil) {
		t.Error("a job was reverted without its file")
	}
	same(t, running.commit(t),
		"This job deleted 2 files. The undo store could not keep 1 file; Sandbox.Undo can restore the rest.")
	_, err := s.store.Undo(t.Context(), s.dir, false)
	same(t, fmt.Sprint(err), `old content not kept: "huge"`)
	_, err = s.store.Undo(t.Context(), s.dir, true)
	must(t, err)
	same(t, s.read("b"), string(data("9000*B")))

	s.store = journal.NewStore(journal.Options{CacheDir: s.cache, MaxAge: time.Nanosecond})
	if s.run(t, "write n N"); count(s) != 0 {
		t.Error("old jobs are still kept")
	}
}

func TestJobsThatChangeNothingAreNotListed(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	same(t, s.run(t, "write a new; remove b; rename c d/a; append e +"),
		"This job overwrote 2 files and deleted 1 file. The old content is kept: Sandbox.Undo restores it.")
	idle := s.begin(t).do(t, "open update a; close")
	if idle.step(steps("mkdir d")[0]) == nil || idle.step(steps("remove d")[0]) == nil {
		t.Error("a step should have failed")
	}
	same(t, idle.commit(t), "")
	jobs, err := s.store.List(t.Context(), s.dir)
	must(t, err)
	same(t, fmt.Sprint(len(jobs), jobs[0].Paths), "1 [a b d/a]")
}

func TestOwnersAndOddFilesComeBack(t *testing.T) {
	onBothDisks(t, func(t *testing.T, cache func() string) {
		s := newSite(t, cache(), journal.Options{})
		s.edit(t, "write 100%41 P; write é E; chmod d/d 500")
		if os.Getuid() == 0 {
			must(t, os.Chown(s.dir+"/a", 1234, 1234), os.Chown(s.dir+"/b", 1234, 1234),
				os.Chown(s.dir+"/d/d", 1234, 1234))
		}
		script := "write a new; remove b; remove d/d; remove d/e; remove 100%41; rename é %; chmod d 000"
		if os.WriteFile(s.dir+"/\xff", nil, 0o644) == nil {
			script += "; remove \xff"
		}
		start := s.snapshot(t)
		s.run(t, script)
		if info, err := os.Stat(s.dir + "/a"); err != nil || os.Getuid() == 0 &&
			info.Sys().(*syscall.Stat_t).Uid != 1234 {
			t.Error("an overwrite changed the owner", err)
		}
		s.undo(t)
		same(t, s.snapshot(t), start)
	})
}

func TestAFolderThatAGroupSharesStaysShared(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	must(t, os.Chmod(s.dir+"/d", os.ModeSetgid|os.ModeSticky|0o775))
	start := s.snapshot(t)
	s.run(t, "chmod d 770")
	same(t, s.snapshot(t), strings.Replace(start, "rwxrwxr-x", "rwxrwx---", 1))
	s.undo(t)
	same(t, s.snapshot(t), start)
}

func TestADamagedStoreChangesNothing(t *testing.T) {
	for _, name := range []string{"log", "data", "states", "kept-1"} {
		s := newSite(t, "", journal.Options{})
		s.run(t, "write a new; write n N; remove c")
		left := s.snapshot(t)
		stored, _ := filepath.Glob(s.cache + "/undo/v1/folders/*/*/" + name)
		info, err := os.Stat(stored[0])
		must(t, err, os.Truncate(stored[0], info.Size()/2))
		if _, err := s.store.Undo(t.Context(), s.dir, false); err == nil {
			t.Errorf("a job with half of its %s was undone", name)
		}
		same(t, s.snapshot(t), left)
	}
}

func TestWaitingForTheLockStopsAtTheDeadline(t *testing.T) {
	s := newSite(t, "", journal.Options{})
	running := s.begin(t).do(t, "write n N")
	locks, _ := filepath.Glob(s.cache + "/undo/v1/folders/*/lock")
	lock, err := os.Open(locks[0])
	must(t, err, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	defer lock.Close()
	ctx, cancel := context.WithTimeoutCause(t.Context(), 10*time.Millisecond, errors.New("too late"))
	defer cancel()
	running.StopWith(ctx)
	same(t, fmt.Sprint(running.step(steps("write a new")[0]), " ", s.read("a")), "too late A")
}
