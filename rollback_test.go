package jsandbox_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func embeddedSandbox(t *testing.T) *jsandbox.Sandbox {
	return sandboxFor(t, jsandbox.Options{MaxSessions: 100})
}

// overrun runs code, and then stops the cell by canceling it.
func (n notebook) overrun(code string, meanwhile func()) *jsandbox.Result {
	ctx, cancel := context.WithCancel(n.t.Context())
	defer cancel()
	result, _ := n.Run(ctx, jsandbox.Job{
		Code:      code + `; await stop(); for (;;);`,
		Functions: map[string]jsandbox.Function{"stop": notify(func() { meanwhile(); cancel() })},
	})
	wantCode(n.t, result, job.CodeCanceled)
	return result
}

func TestACellThatHitsALimitIsRolledBack(t *testing.T) {
	dir := folderWithSecret(t)
	n := openNotebook(t, embeddedSandbox(t),
		jsandbox.SessionOptions{FilesDir: dir, Limits: jsandbox.Limits{Memory: 64 << 20}})
	const (
		damage = `rows[5].n = -1; rows.length = 9; const added = 1; function sum() {}; Array.prototype.join = null;
			fs.writeFileSync('own', 'changed'); fs.writeFileSync('/tmp/new', ''); fs.writeFileSync('files/new', '');
			fs.appendFileSync('files/secret.csv', '!'); fs.unlinkSync('files/secret.json');`
		look = `[sum(), typeof added, fs.readFileSync('own'), fs.readdirSync('/tmp'), fs.readdirSync('files'),
			fs.readFileSync('files/secret.csv')].join(' ')`
		asBefore = "1249975000 undefined own  secret.csv,secret.json salary"
	)
	// The loop is hot, so its compiled code has to survive too.
	n.want(withFS+`const rows = Array.from({ length: 50000 }, (_, n) => ({ n })); fs.writeFileSync('own', 'own');
		function sum() { let all = 0; for (let i = 0; i < rows.length; i++) all += rows[i].n; return all }
		for (let i = 0; i < 10; i++) sum()`, "")
	for code, j := range map[job.ErrorCode]jsandbox.Job{
		job.CodeTimeout: {Code: damage + `for (;;);`, Limits: jsandbox.Limits{Timeout: 300 * time.Millisecond}},
		job.CodeFuel:    {Code: damage + `for (;;);`, Limits: jsandbox.Limits{Fuel: 5_000_000}},
		job.CodeMemory:  {Code: damage + `for (const all = []; ; ) all.push(new Uint8Array(1e6))`},
	} {
		result := n.try(j)
		wantCode(t, result, code)
		if wantState(t, result, job.StateRolledBack, "rolled back"); len(result.Files)+len(result.SessionFiles) > 0 {
			t.Errorf("the result lists files that were taken back: %v", result.Files)
		}
		wantState(t, n.want(look, asBefore), job.StateKept)
	}
	wantState(t, n.overrun(damage, func() {}), job.StateRolledBack, "rolled back")
	n.want(look, asBefore)

	// Someone else's later edit stays, and all the rest is taken back.
	result := n.overrun(damage, func() { _ = os.WriteFile(filepath.Join(dir, "secret.csv"), []byte("edited"), 0o600) })
	wantState(t, result, job.StateRolledBack, `someone else: "secret.csv"`)
	n.want(look, strings.Replace(asBefore, "salary", "edited", 1))
}

func TestTheMemoryLimitCountsWhatEarlierCellsHold(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{Limits: jsandbox.Limits{Memory: 32 << 20}})
	n.want(`let first = new Uint8Array(20e6)`, "")
	for _, each := range []notebook{n, n, n.fork()} {
		wantCode(t, each.try(jsandbox.Job{Code: `const second = new Uint8Array(20e6)`}), job.CodeMemory)
	}
	n.want(`first = null; const second = new Uint8Array(19e6)`, "")
}

func TestWhatWasOpenFailsClearlyInACopy(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{})
	n.want(withFS+`import { createHash } from 'node:crypto'; process.env.TZ = 'Asia/Tokyo';
		const fd = fs.openSync('old', 'w'), hash = createHash('md5'), swedish = new Intl.Collator('sv');
		const newGlobal = (n) => new WebAssembly.Global({ value: 'i32' }, n), global = newGlobal(1);
		const failure = (use) => { try { return 'no failure: ' + use() } catch (e) { return e.message } };
		hash.update(Buffer.alloc(1e6)); swedish.compare('ä', 'z')`, "1")
	fork := n.fork()
	if notes := fork.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "was closed") {
		t.Errorf("the fork has the notes %q", notes)
	}
	wantState(t, fork.want(`1`, "1"), job.StateKept, "was closed")
	n.want(`fs.writeSync(fd, 'abc') + global.value`, "4")
	wantState(t, n.overrun(``, func() {}), job.StateRolledBack, "rolled back", "was closed")
	for _, each := range []notebook{n, fork} {
		// New ones must not take the numbers of the old.
		wantState(t, each.want(`fs.openSync('new', 'w'); createHash('sha1').update(Buffer.alloc(1e6));
			[newGlobal(2).value, new Intl.Collator('de').compare('ä', 'z'), swedish.compare('ä', 'z'),
			new Date(0).getHours()].join()`, "2,-1,1,9"), job.StateKept)
		each.want(`failure(() => fs.writeSync(fd, 'x'))`, "EBADF: bad file descriptor, write")
		each.want(`[() => hash.digest('hex'), () => global.value].map(failure).filter((m) => !/session was/.test(m))`,
			"[]")
	}
}

func TestACommandInTheBackgroundGoesOnWritingAfterARollback(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{FilesDir: t.TempDir()})
	exec := func(text, want string) {
		result, _ := n.Exec(t.Context(), jsandbox.Command{Text: text})
		wantOutput(t, result, want)
	}
	exec(`{ echo a; echo a >&2; until test -e go; do sleep 0.01; done; echo b; echo b >&2; touch done; } \
		>log 2>files/log & until test -s files/log; do sleep 0.01; done`, "")
	wantState(t, n.overrun(withFS+`fs.appendFileSync('log', 'x'); fs.appendFileSync('files/log', 'x')`, func() {}),
		job.StateRolledBack, "rolled back", "commands in the background")
	exec(`touch go; until test -e done; do sleep 0.01; done; cat log files/log`, "a\nb\na\nb\n")
}

func TestATimerThatOverrunsCanBeCleared(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{})
	n.want(`const timer = setInterval(() => { for (;;); }, 1)`, "")
	wantCode(t, n.try(jsandbox.Job{
		Code: `await new Promise((done) => setTimeout(done, 5))`, Limits: jsandbox.Limits{Fuel: 5_000_000},
	}), job.CodeFuel)
	n.want(`clearInterval(timer)`, "")
	n.want(`await new Promise((done) => setTimeout(done, 5))`, "")
}

// There are more sessions here than stay awake, so most of them sleep and wake between their cells.
func TestForksShareNothingAndLeaveNothing(t *testing.T) {
	box := embeddedSandbox(t)
	root := openNotebook(t, box, jsandbox.SessionOptions{})
	root.want(withFS+`const bytes = new Uint8Array(3e6), path = []; fs.writeFileSync('a', ''); fs.linkSync('a', 'b');
		const step = (n) => { path.push(n); bytes.fill(n, n * 1e5); fs.appendFileSync('a', n + ',') };
		const look = () => [path, fs.readFileSync('b'), bytes.at(-1)].join(' ')`, "")
	all := []notebook{root}
	for i := 1; i < 24; i++ {
		all = append(all, all[i/3].fork())
	}
	var running sync.WaitGroup
	var numbers sync.Map
	for i, n := range all {
		running.Go(func() {
			n.try(jsandbox.Job{Code: fmt.Sprintf(`step(%d)`, i)})
			n.try(jsandbox.Job{Code: `step(29); for (;;);`, Limits: jsandbox.Limits{Fuel: 2_000_000}})
			drawn := n.try(jsandbox.Job{Code: `Math.random()`}).Stdout
			if _, repeated := numbers.LoadOrStore(drawn, true); repeated {
				t.Errorf("two forks drew %s", drawn)
			}
		})
	}
	running.Wait()
	for i, n := range all {
		n.want(`look()`, fmt.Sprintf("%d %[1]d, %[1]d", i))
		_ = n.Close() // Its forks go on.
	}
	openNotebook(t, box, jsandbox.SessionOptions{}).
		want(`typeof bytes + require('fs').existsSync('a')`, "undefinedfalse")
}

func TestAClosedStatefulSessionGivesBackItsMemory(t *testing.T) {
	box := embeddedSandbox(t)
	n := openNotebook(t, box, jsandbox.SessionOptions{})
	n.want(`const big = new Uint8Array(30e6).fill(1); require('fs').writeFileSync('a', 'text')`, "")
	fork := n.fork()
	fork.overrun(`big.fill(2)`, func() {})
	fork.want(`big[0]`, "1")
	_, _ = n.Close(), fork.Close()
	if used := box.Stats().MemoryInUse; used != 0 {
		t.Errorf("%d bytes of the budget are still in use", used)
	}
}

func TestNeitherAForkNorARollbackGoesOnlineAgain(t *testing.T) {
	box := embeddedSandbox(t)
	internet := &fakeInternet{server: startOrigin(t, (*httptest.Server).Start).Listener.Addr().String()}
	box.UseNetwork(internet, internet)
	n := openNotebook(t, box, jsandbox.SessionOptions{FilesDir: folderWithSecret(t), Permissions: untilRead})
	early := n.fork()
	n.overrun(withFS+`fs.readFileSync('files/secret.csv')`, func() {})
	wider := openNotebook(t, box, jsandbox.SessionOptions{From: n.ID(), Permissions: allowing(job.All)})
	for _, each := range []notebook{n, wider} {
		wantCode(t, each.try(jsandbox.Job{Code: post}), job.CodePermission, "secret.csv")
	}
	early.want(post, "sent")

	// An ID means nothing to another server, which is what has another token.
	_, err := embeddedSandbox(t).OpenSession(t.Context(), jsandbox.SessionOptions{From: n.ID()})
	wantRefusal(t, err, job.CodeNotFound, "has no sandbox")
}
