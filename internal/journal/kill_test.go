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
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

// TestMain turns the test binary into a server that kills itself at a given step.
func TestMain(m *testing.M) {
	if len(os.Args) != 7 || os.Args[1] != "victim" {
		os.Exit(m.Run())
	}
	dir, cache, work, left := os.Args[2], os.Args[3], os.Args[4], number(os.Args[5], 10)
	journal.SetStall(time.Duration(number(os.Args[6], 10)))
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
		case "outsider":
			_ = (&directJob{dir: dir}).step([]string{"append", step[1], step[2]})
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

func (s *site) victim(step int, work string) *exec.Cmd {
	return exec.Command(os.Args[0], "victim", s.dir, s.cache, work, fmt.Sprint(step), fmt.Sprint(int64(s.stall)))
}

// killAt does some work in a real process, and reports whether SIGKILL ended it before it was done.
func (s *site) killAt(t *testing.T, step int, work string) bool {
	t.Helper()
	output, err := s.victim(step, work).CombinedOutput()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if err != nil && (!failed || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL) {
		t.Fatalf("step %d: %v: %s", step, err, output)
	}
	return failed
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a process for each step")
	}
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
	skipIfShort(t)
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
			if state == states[len(states)-1] && snapshot(t, s.dir, false) == state {
				s.undo(t) // The job had been committed.
			}
			if got := s.snapshot(t); got != start {
				t.Fatalf("after step %d and recovery, %s", step, difference(got, start))
			}
		}
		for _, state := range states {
			if !seen[state] {
				t.Errorf("no kill met the state\n%s", state)
			}
		}
	})
}

// A stall before a kill gives a file a time that a later edit could have given it too.
func TestKillAfterAStall(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	eachStep := func(name string, test func(t *testing.T, s *site, start string, step int) (killed bool)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for step, killed := 0, true; killed; step++ {
				s := newSite(t, "", journal.Options{})
				s.stall = time.Hour
				t.Log("step", step)
				killed = test(t, s, s.snapshot(t), step)
			}
		})
	}
	eachStep("whole files are known by their content", func(t *testing.T, s *site, start string, step int) bool {
		s.killAt(t, step, "write a new; open write n; put N 0; put 5000*n 1; chmod n 600; die")
		done := strings.Contains(s.snapshot(t), "n -rw-------")
		s.store.Recover(t.Context(), "")
		same(t, s.snapshot(t), start)
		return !done
	})
	eachStep("an undo is finished", func(t *testing.T, s *site, start string, step int) bool {
		s.run(t, "write a longer; append d/a +; open update b; put x 0; put y 8500; cut 8600; update c Z")
		killed := s.killAt(t, step, "undo")
		s.store.Recover(t.Context(), "")
		same(t, s.snapshot(t), start)
		return killed
	})
	const inPlace = "open write n; put N 0; append a +; open update b; put x 10; cut 100; remove c"
	states := statesOf(t, inPlace)
	eachStep("other jobs stay whole", func(t *testing.T, s *site, start string, step int) bool {
		killed := s.killAt(t, step, inPlace)
		left := s.snapshot(t)
		if state := snapshot(t, s.dir, false); !slices.Contains(states, state) {
			t.Fatalf("the script never had this state:\n%s", state)
		}
		if s.store.Recover(t.Context(), ""); s.snapshot(t) != left {
			same(t, s.snapshot(t), start)
		}
		return killed
	})
	for name, work := range map[string]string{"job": "write b 9000*x", "undo": "undo"} {
		eachStep("an edit after a killed "+name, func(t *testing.T, s *site, _ string, step int) bool {
			if work == "undo" {
				s.run(t, "write b 9000*x")
			}
			killed := s.killAt(t, step, work)
			s.edit(t, "update b own")
			edited := s.snapshot(t)
			s.store.Recover(t.Context(), "")
			same(t, s.snapshot(t), edited)
			return killed
		})
	}
}

// A revert is itself killed: as an undo, as the recovery from an earlier kill, and before a move to Docker.
func TestKillAtEachStepOfARevert(t *testing.T) {
	skipIfShort(t)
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
	skipIfShort(t)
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

func TestAKilledJobsLinesAreTakenOutFromAmongOthers(t *testing.T) {
	t.Parallel()
	for step, killed := 0, true; killed; step++ {
		s := newSite(t, "", journal.Options{})
		killed = s.killAt(t, step, "append a 1; outsider a 2; append a 3")
		want := strings.NewReplacer("1", "", "3", "").Replace(s.read("a"))
		if s.store.Recover(t.Context(), ""); s.read("a") == "A123" {
			s.undo(t) // The job had been committed.
		}
		if got := s.read("a"); got != want && got != "A12" {
			t.Fatalf("step %d left %q", step, got)
		}
	}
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
		process := s.victim(1e6, work)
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
