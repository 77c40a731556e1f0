package admission

import "testing"

func TestWorkThatOutlastsItsJobKeepsAPlace(t *testing.T) {
	g, done := NewGate(1, 0), make(chan struct{})
	if err := g.Enter(t.Context()); err != nil {
		t.Fatal(err)
	}
	g.HoldUntil(done)
	g.Leave()
	if g.Enter(t.Context()) == nil {
		t.Fatal("the place was given back while the work ran")
	}
	close(done)
	g.maxWaiting = 1
	for range 2 {
		if err := g.Enter(t.Context()); err != nil {
			t.Fatal(err)
		}
		g.Leave()
	}
}
