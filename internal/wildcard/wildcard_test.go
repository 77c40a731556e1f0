package wildcard

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"get_*", "get_item", true},
		{"get_*", "forget_item", false},
		{"get?item", "get-item", true},
		{"node:2[0-4]", "node:22", true},
		{"node:2[0-4]", "node:26", false},
		{"ghcr.io/*", "ghcr.io/acme/tools:1", true},
		{"a.b", "axb", false},
		{`a\*`, "ab", false},
		{"[::1]:80", "[::1]:80", true},
		{"[", "[", true},
		{"[*", "[a", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %t", c.pattern, c.name, got)
		}
	}
}

func TestCheck(t *testing.T) {
	if err := Check("a*", "@acme/[a-z]?"); err != nil {
		t.Error(err)
	}
	if Check("a", "a/*[") == nil {
		t.Error("an open class was accepted")
	}
}
