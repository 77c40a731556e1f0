package quickjs

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
)

// Each stage runs in a copy of the last, and ends as soon as some code has got so far.
func TestCodeOnItsWaySurvivesACopy(t *testing.T) {
	t.Parallel()
	s, err := snapshot()
	if err != nil {
		t.Fatal(err)
	}
	store := linear.NewStore(t.TempDir())
	defer func() { _ = store.Close() }()
	saved := NewCheckpoint(store)
	defer saved.Release()
	code, rounds := `
		var sum = 0, twice = (n) => n + n;
		var list = Array.from({ length: 40 }, (_, k) => Function('n', 'sum += twice(n) - n - n + 1; return ' + k));
		var round = () => { for (let i = 0; i < 5; i++) list.forEach((f) => f(i)); return String(sum); };
		round()`, 0
	isWaiting := func(t *tiering) bool { return len(t.waiting) > 0 }
	isCompiling := func(t *tiering) bool { return t.batch.orders != nil }
	isDone := func(t *tiering) bool { return len(t.programs) > 2 && !isWaiting(t) && !isCompiling(t) }
	for stage, ends := range []func(*tiering) bool{isWaiting, isCompiling, isWaiting, isDone, isDone} {
		in, err := s.Resume(saved, 64<<20)
		if err != nil {
			t.Fatal(err)
		}
		err = in.Run(&tierHost{testHost: testHost{Instance: in}, limit: 50_000_000}, func() {
			in.Relink(saved)
			for isFirst := true; isFirst || !ends(&in.tiering); isFirst, code = false, "round()" {
				rounds++
				if got, _ := in.AsString(in.eval(code)); got != strconv.Itoa(200*rounds) {
					in.Abort(fmt.Errorf("round %d gave %q", rounds, got))
				}
			}
		})
		if err == nil {
			err = in.Save(saved)
		}
		if in.Close(); err != nil {
			t.Fatalf("stage %d: %v", stage, err)
		}
	}
}
