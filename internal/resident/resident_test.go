package resident

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestGoGetsWhatGuestsLeaveOfTheBudget(t *testing.T) {
	const budget = 400 << 20
	before := debug.SetMemoryLimit(-1)
	defer debug.SetMemoryLimit(before)
	defer current.Store(nil)
	Map(100 << 20)
	if limit := debug.SetMemoryLimit(-1); limit != before {
		t.Fatalf("the limit became %d before Confine was called", limit)
	}
	Map(-100 << 20)

	Confine(budget)
	roomy := debug.SetMemoryLimit(-1)
	runtime.KeepAlive(make([]byte, 200<<20))
	Map(350 << 20)
	if limit := debug.SetMemoryLimit(-1); limit != roomy-350<<20 || heldByGo() > limit {
		t.Errorf("the limit went from %d to %d, and Go holds %d", roomy, limit, heldByGo())
	}
	Map(-350 << 20)
	if limit := debug.SetMemoryLimit(-1); limit != roomy || roomy < budget || roomy > budget*12/10 {
		t.Errorf("the limit was %d, and is now %d", roomy, limit)
	}
}
