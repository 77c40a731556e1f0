package netpolicy

import (
	"context"
	"net/netip"
	"testing"
)

type askedNames []string

func (a *askedNames) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	*a = append(*a, host)
	return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
}

func TestLookupAsksOnlyForGrantedNames(t *testing.T) {
	var asked askedNames
	network, err := New(Config{Allow: []string{"db.test:5432"}, Resolver: &asked})
	if err != nil {
		t.Fatal(err)
	}
	if found, err := network.Lookup(t.Context(), "db.test"); err != nil || len(found) != 1 {
		t.Errorf("a granted name gave %v, %v", found, err)
	}
	if _, err := network.Lookup(t.Context(), "secret.other.test"); err == nil || len(asked) != 1 {
		t.Errorf("another name gave %v, after queries for %v", err, asked)
	}
}
