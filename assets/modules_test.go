package assets_test

import (
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/assets"
)

func TestSpecifiersOfBuiltInModules(t *testing.T) {
	for specifier, want := range map[string]bool{
		"fs": true, "node:fs/promises": true, "node:test": true, "_stream_readable": true, "node:_tls_wrap": true,
		"test": false, "internal/loop": false, "node:internal/loop": false, "tsconfig": false, "lodash": false,
	} {
		if got := assets.NodeModules().Has(specifier); got != want {
			t.Errorf("Has(%q) = %v", specifier, got)
		}
	}
}

func TestMissingModulesFollowFromTheirFiles(t *testing.T) {
	missing := assets.NodeModules().Missing()
	if !slices.Contains(missing, "dgram") || slices.Contains(missing, "fs") {
		t.Errorf("the missing modules are %v", missing)
	}
	prefixed := assets.Modules{StandIns: []string{"sea"}, Prefixed: []string{"sea"}}
	if got := prefixed.Missing(); !slices.Equal(got, []string{"node:sea"}) {
		t.Errorf("a module that needs its prefix is listed as %v", got)
	}
}
