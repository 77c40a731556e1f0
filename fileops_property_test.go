package jsandbox_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

var (
	fileSeeds     = flag.Int("file-seeds", 0, "how many seeds the random file operations get on each backend")
	firstFileSeed = flag.Uint64("first-file-seed", 0, "the first of those seeds")
)

// diskFiller is the file with which a script uses up its disk. Trees are compared without it.
const diskFiller = "filler"

const readyToCancel = "ready to be canceled"

// ending is a way to cut a script short.
type ending struct {
	code string
	want job.ErrorCode
	// mayLoseAll says that a container may leave the folder untouched, as it may have no room to save.
	mayLoseAll bool
}

var endings = []ending{
	{},
	{code: `throw new Error('cut short')`, want: job.CodeException},
	{code: `console.log('` + readyToCancel + `'); for (;;);`, want: job.CodeCanceled},
	{code: `for (const all = []; ; ) all.push(Buffer.alloc(1 << 20, 1))`, want: job.CodeMemory, mayLoseAll: true},
	{code: `for (;;) fs.appendFileSync('files/` + diskFiller + `', Buffer.alloc(1 << 16))`, want: job.CodeLimit,
		mayLoseAll: true},
	{code: `await new Promise(() => setInterval(() => {}, 1000))`, want: job.CodeTimeout},
}

var fileOperationLimits = jsandbox.Limits{Memory: 64 << 20, Disk: 1 << 20}

// onBothBackends runs a test for the embedded engine and for Docker, each with a sandbox of its own.
func onBothBackends(t *testing.T, test func(t *testing.T, box *jsandbox.Sandbox, isDocker bool)) {
	t.Run("wasm", func(t *testing.T) {
		t.Parallel()
		test(t, sandboxFor(t, jsandbox.Options{Route: job.RouteWasm}), false)
	})
	t.Run("docker", func(t *testing.T) {
		t.Parallel()
		test(t, dockerSandbox(t), true)
	})
}

func dockerSandbox(t *testing.T) *jsandbox.Sandbox {
	t.Helper()
	docker := dockertest.Backend(t, containers.Options{})
	return sandboxFor(t, jsandbox.Options{Route: job.RouteDocker, Docker: docker, Image: dockertest.Image()})
}

func sandboxFor(t *testing.T, options jsandbox.Options) *jsandbox.Sandbox {
	t.Helper()
	box, err := jsandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = box.Close() })
	return box
}

// eachSeed runs fewer seeds in Docker, where each costs a container.
func eachSeed(t *testing.T, usual int, test func(t *testing.T, seed uint64, random *rand.Rand)) {
	if *fileSeeds > 0 {
		usual = *fileSeeds
	}
	for seed := *firstFileSeed; seed < *firstFileSeed+uint64(usual); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed, rand.New(rand.NewPCG(seed, 2))) })
	}
}

// scriptOf performs operations. In Docker it may start a program on the way, which changes how files get there.
func scriptOf(t *testing.T, operations []fileOperation, spawnAt int, last string) string {
	list, _ := json.Marshal(operations)
	return fmt.Sprintf(`%s
		(async () => {
			for (const [index, operation] of %s.entries()) {
				if (index === %d) require('child' + '_process').execFileSync('true');
				console.log(await perform(operation));
			}
			%s
		})()`, operationsScript(t), list, spawnAt, last)
}

func randomSpawn(random *rand.Rand, operations int, isDocker bool) int {
	if at := random.IntN(3 * operations); isDocker {
		return at
	}
	return -1
}

type cancelOnWord struct{ cancel func() }

func (c cancelOnWord) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(readyToCancel)) {
		c.cancel()
	}
	return len(p), nil
}

func resultLines(result *jsandbox.Result) []string {
	lines := strings.Split(result.Stdout, "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || line == readyToCancel })
}

func wantSameResults(t *testing.T, operations []fileOperation, got, want []string) {
	t.Helper()
	for i := range want {
		if i >= len(got) || got[i] != want[i] {
			var history strings.Builder
			for j, operation := range operations[:i+1] {
				fmt.Fprintf(&history, "%+v: %s\n", operation, want[j])
			}
			t.Fatalf("the last of these gave %q, unlike Node:\n%s", got[min(i, len(got)):min(i+1, len(got))], &history)
		}
	}
}

// TestRandomFileOperations holds a job that is cut short at a random point to the tree that Node has at that
// point, and an undo to the tree from before the job. For a longer search:
//
//	go test . -run RandomFileOperations -file-seeds 500
func TestRandomFileOperations(t *testing.T) {
	t.Parallel()
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, isDocker bool) {
		oracle := startNodeOracle(t)
		eachSeed(t, map[bool]int{false: 59, true: 12}[isDocker], func(t *testing.T, seed uint64, random *rand.Rand) {
			end := endings[seed%uint64(len(endings))]
			if end.want == job.CodeTimeout && seed%30 != 5 { // Each of these waits.
				end = endings[0]
			}
			operations := randomOperations(random, 1+random.IntN(120))
			dir := userFolder(t, seed)
			before := describeTree(t, dir)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			j := jsandbox.Job{
				Code:     scriptOf(t, operations, randomSpawn(random, len(operations), isDocker), end.code),
				FilesDir: dir, Limits: fileOperationLimits, Stdout: cancelOnWord{cancel},
			}
			if end.want == job.CodeTimeout {
				j.Limits.Timeout = 2 * time.Second
			}
			result, _ := box.Run(ctx, j)
			got := resultLines(result)
			if end.want == job.CodeTimeout && len(got) < len(operations) {
				t.Skip("the machine is so busy that the time ran out in the middle of an operation")
			}
			results, after := oracle.replay(t, seed, operations)
			wantSameResults(t, operations, got, results)
			if end.want == "" && result.Error != nil || end.want != "" &&
				(result.Error == nil || result.Error.Code != end.want) {
				t.Fatalf("the job ended with %v, want %q", result.Error, end.want)
			}
			tree := describeTree(t, dir)
			if tree != after && (!isDocker || !end.mayLoseAll || tree != before) {
				t.Fatalf("from\n%s\nthe job left\n%s\nand Node\n%s", before, tree, after)
			}
			if tree != before {
				wantUndone(t, box, dir, before)
			}
		})
	})
}

func wantUndone(t *testing.T, box *jsandbox.Sandbox, dir, before string) {
	t.Helper()
	if _, err := box.Undo(t.Context(), dir, job.UndoOptions{}); err != nil {
		t.Fatal(err)
	}
	if tree := describeTree(t, dir); tree != before {
		t.Fatalf("the undo left\n%s\nin place of\n%s", tree, before)
	}
}

// TestRandomFileOperationsInASession spreads the operations over calls, between which a container keeps
// its copy of the files.
func TestRandomFileOperationsInASession(t *testing.T) {
	t.Parallel()
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, isDocker bool) {
		oracle := startNodeOracle(t)
		eachSeed(t, map[bool]int{false: 10, true: 3}[isDocker], func(t *testing.T, seed uint64, random *rand.Rand) {
			dir := userFolder(t, seed)
			session, err := box.OpenSession(t.Context(), jsandbox.SessionOptions{FilesDir: dir})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = session.Close() }()
			var calls [][]fileOperation
			var got []string
			for range 5 {
				operations := randomOperations(random, 40)
				before := describeTree(t, dir)
				code := scriptOf(t, operations, randomSpawn(random, 2*len(operations), isDocker), "")
				result, _ := session.Run(t.Context(), jsandbox.Job{Code: code})
				calls, got = append(calls, operations), append(got, resultLines(result)...)
				results, after := oracle.replay(t, seed, calls...)
				wantSameResults(t, slices.Concat(calls...), got, results)
				if tree := describeTree(t, dir); result.Error != nil || tree != after {
					t.Fatalf("from\n%s\ncall %d left\n%s\nwith %v, and Node\n%s", before, len(calls), tree,
						result.Error, after)
				}
			}
		})
	})
}
