package netpolicy

import (
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

func TestApproveOverrulesThePolicyWithinBounds(t *testing.T) {
	var asked []string
	cutoff := &Cutoff{}
	n, w := newNetwork(t, "", Config{Cutoff: cutoff, Approve: func(address string) bool {
		asked = append(asked, address)
		return address != "a.public.test:443"
	}})
	for range 2 {
		for _, c := range []struct {
			host    string
			allowed bool
		}{{"private.test", true}, {"a.public.test", false}, {"link.test", false}, {"169.254.1.1", false}} {
			if _, err := n.Dial(t.Context(), c.host, 443); c.allowed && err != nil || !c.allowed &&
				!hasCode(err, job.CodePermission) {
				t.Errorf("%s: %v", c.host, err)
			}
		}
	}
	cutoff.Cut(job.Errorf(job.CodePermission, "cut"))
	for _, host := range []string{"private.test", "public.test"} {
		if _, err := n.Dial(t.Context(), host, 443); !hasCode(err, job.CodePermission) {
			t.Errorf("%s after the cut: %v", host, err)
		}
	}
	if !slices.Equal(asked, []string{"private.test:443", "a.public.test:443", "link.test:443"}) ||
		!slices.Equal(w.dialled, []string{"10.0.0.1:443", "10.0.0.1:443"}) ||
		slices.Contains(w.lookedUp, "a.public.test") {
		t.Errorf("asked %v, looked up %v, dialled %v", asked, w.lookedUp, w.dialled)
	}
}
