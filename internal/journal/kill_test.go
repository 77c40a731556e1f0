//go:build unix

package journal_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

// TestMain turns the test binary into a server that kills itself at a given step.
func TestMain(m *testing.M) {
	if len(os.Args) != 6 || os.Args[1] != "victim" {
		os.Exit(m.Run())
	}
	dir, cache, work, left := os.Args[2], os.Args[3], os.Args[4], number(os.Args[5], 10)
	journal.OnCrashPoint(func() {
		if left--; left < 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	})
	if err := serve(dir, journal.NewStore(journal.Options{CacheDir: cache}), work); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func serve(dir string, store *journal.Store, work string) error {
	switch work {
	case "undo":
		_, err := store.Undo(context.Background(), dir, false)
		return err
	case "recover":
		store.Recover(context.Background(), "")
		return nil
	}
	work, rebooted := strings.CutPrefix(work, "before a restart: ")
	if rebooted {
		journal.SetBootID("earlier")
	}
	w, err := workspace.New(workspace.Config{FilesDir: dir, Undo: store})
	if err != nil {
		return err
	}
	view, err := w.Begin(workspace.Run{})
	if err != nil {
		return err
	}
	running := &runningJob{FS: view}
	for _, step := range steps(work) {
		switch step[0] {
		case "die":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		case "promote":
			if !view.Revert(context.Background(), nil) {
				return errors.New("the job was not reverted")
			}
		default:
			_ = running.step(step) // Many random steps are meant to fail.
		}
	}
	_, err = view.Commit(workspace.CommitOptions{})
	return err
}

// killAt does some work in a real process, and reports whether SIGKILL ended it before it was done.
func (s *site) killAt(t *testing.T, step int, work string) bool {
	t.Helper()
	output, err := exec.Command(os.Args[0], "victim", s.dir, s.cache, work, fmt.Sprint(step)).CombinedOutput()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if err != nil && (!failed || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL) {
		t.Fatalf("step %d: %v: %s", step, err, output)
	}
	return failed
}

// everyKindOfChange has only steps that are one system call each, so that all its states can be listed.
const everyKindOfChange = `open write a; put new 0; open update b; put 5000*x 3000; cut 100; open append d/a; put + 0;
	mkdir n; open claim n/t; put T 0; rename n/t d/a; remove c; link a n/l; symlink a n/s; remove e; chmod d 750;
	chmod d/b 640; touch d/b 7000; remove d/b; remove d/d; open claim t; put T 0; close; remove t; rename d n/d`

// statesOf lists the states through which a script takes the user's files.
func statesOf(t *testing.T, script string) []string {
	twin := newSite(t, "", journal.Options{})
	direct := &directJob{dir: twin.dir}
	defer direct.close()
	states := []string{snapshot(t, twin.dir, false)}
	for _, step := range steps(script) {
		must(t, direct.step(step))
		states = append(states, snapshot(t, twin.dir, false))
	}
	return states
}

func TestKillAtEachStepOfAJob(t *testing.T) {
	t.Parallel()
	states := statesOf(t, everyKindOfChange)
	onBothDisks(t, func(t *testing.T, cache func() string) {
		seen := map[string]bool{}
		for step, killed := 0, true; killed; step++ {
			s := newSite(t, cache(), journal.Options{})
			start := s.snapshot(t)
			killed = s.killAt(t, step, everyKindOfChange)
			state := snapshot(t, s.dir, false)
			if seen[state] = true; !slices.Contains(states, state) {
				t.Fatalf("step %d left a state that the script never had:\n%s", step, state)
			}
			s.store.Recover(t.Context(), "")
			if s.snapshot(t) != start {
				same(t, snapshot(t, s.dir, false), states[len(states)-1]) // The job had been committed.
				s.undo(t)
			}
			same(t, s.snapshot(t), start)
		}
		for _, state := range states {
			if !seen[state] {
				t.Errorf("no kill met the state\n%s", state)
			}
		}
	})
}

// A revert is itself killed: as an undo, as the recovery from an earlier kill, and before a move to Docker.
func TestKillAtEachStepOfARevert(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(t *testing.T, s *site, step int) bool{
		"undo": func(t *testing.T, s *site, step int) bool {
			s.run(t, everyKindOfChange)
			return s.killAt(t, step, "undo")
		},
		"recovery": func(t *testing.T, s *site, step int) bool {
			s.killAt(t, 1e6, everyKindOfChange+"; die")
			return s.killAt(t, step, "recover")
		},
		"promotion": func(t *testing.T, s *site, step int) bool {
			return s.killAt(t, step, "append a +; write n N; remove b; rename d b; promote")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothDisks(t, func(t *testing.T, cache func() string) {
				step := 0
				for killed := true; killed; step++ {
					s := newSite(t, cache(), journal.Options{})
					start := s.snapshot(t)
					killed = kill(t, s, step)
					s.store.Recover(t.Context(), "")
					t.Log("step", step)
					same(t, s.snapshot(t), start)
				}
				if step < 20 {
					t.Errorf("there were only %d steps", step)
				}
			})
		})
	}
}

func TestKillRandomJobsAndTheirRecovery(t *testing.T) {
	t.Parallel()
	onBothDisks(t, func(t *testing.T, cache func() string) {
		for seed := range *seeds / 2 {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			s, script := newSite(t, cache(), journal.Options{}), randomScript(random, 40)
			start := s.snapshot(t)
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Log(script)
				s.killAt(t, random.IntN(80), script+"; die")
				s.killAt(t, random.IntN(30), "recover")
				s.store.Recover(t.Context(), "")
				same(t, s.snapshot(t), start)
			})
		}
	})
}

func TestRecoveryLeavesWhatItCannotSafelyRevert(t *testing.T) {
	t.Parallel()
	const merge = "write all AB; remove a; remove b; die"
	t.Run("a later edit", func(t *testing.T) {
		s := newSite(t, "", journal.Options{})
		s.killAt(t, 1e6, merge)
		s.edit(t, "append all !")
		edited := s.snapshot(t)
		s.store.Recover(t.Context(), "")
		same(t, s.snapshot(t), edited)
		_, err := s.store.Undo(t.Context(), s.dir, true)
		must(t, err)
		same(t, s.read("all")+s.read("a"), "AB!A")
	})
	t.Run("a restart of the machine", func(t *testing.T) {
		s := newSite(t, "", journal.Options{})
		start := s.snapshot(t)
		s.killAt(t, 1e6, "before a restart: "+merge)
		s.store.Recover(t.Context(), "")
		same(t, s.read("all")+s.read("a"), "ABmissing")
		s.undo(t)
		same(t, s.snapshot(t), start)
	})
	t.Run("a job that still runs", func(t *testing.T) {
		s := newSite(t, "", journal.Options{})
		running := s.begin(t).do(t, "write a new")
		s.killAt(t, 1e6, "recover")
		same(t, s.read("a"), "new")
		running.commit(t)
	})
}

func TestUndoAfterAKillGoesBackOnlyOneJob(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", journal.Options{})
	s.run(t, "write a first")
	s.killAt(t, 1e6, "write a second; die")
	s.undo(t)
	same(t, s.read("a"), "first")
}

func TestTheNextJobRecoversFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", journal.Options{})
	s.killAt(t, 1e6, "append a 1; die")
	s.run(t, "append a 2")
	same(t, s.read("a"), "A2")
}

func TestProcessesShareAFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", journal.Options{})
	var processes []*exec.Cmd
	for i := range 6 {
		work := strings.Repeat(fmt.Sprintf("append log %d; ", i), 100) + fmt.Sprint("claim lock ", i)
		if i%2 == 1 {
			work = strings.Repeat(fmt.Sprintf("append log %d; ", i), 100) + "promote"
		}
		process := exec.Command(os.Args[0], "victim", s.dir, s.cache, work, "1000000")
		must(t, process.Start())
		processes = append(processes, process)
	}
	for _, process := range processes {
		must(t, process.Wait())
	}
	log := []byte(s.read("log"))
	slices.Sort(log)
	same(t, string(log), string(slices.Concat(data("100*0"), data("100*2"), data("100*4"))))
	if len(s.read("lock")) != 1 {
		t.Errorf("the lock holds %q", s.read("lock"))
	}
}
