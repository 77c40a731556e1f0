package npm

import (
	"net/http"
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/internal/npmtest"
)

func TestSearch(t *testing.T) {
	parser := object{"description": "a csv parser"}
	registry := npmtest.New(t,
		npmtest.Package{Name: "a", Manifest: parser, Popularity: 0.1},
		npmtest.Package{Name: "b", Manifest: parser, Popularity: 0.2},
		npmtest.Package{Name: "c", Manifest: parser, Popularity: 0.9, Readme: "# c"},
		npmtest.Package{Name: "denied", Manifest: parser, Popularity: 1})
	client := newClient(t, registry.URL, Options{Deny: []string{"denied"}})
	got, err := client.Search(t.Context(), Query{
		Text: " csv  parser", Author: "x", Maintainer: "y", Scope: "@z", Keywords: "k, l", Not: "insecure",
		Is: "unstable", BoostExact: "false", Limit: 2,
	})
	if want := []SearchResult{{"c", "1.0.0", "a csv parser", "# c"},
		{"b", "1.0.0", "a csv parser", ""}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if query := registry.Requests()[0].URL.Query(); query.Get("popularity") != "1.0" || query.Get("quality") != "0.0" {
		t.Errorf("the registry is not asked to rank by popularity: %v", query)
	}
	if text := registry.Requests()[0].URL.Query().Get("text"); text != "csv parser author:x maintainer:y scope:z "+
		"keywords:k,l not:insecure is:unstable boost-exact:false" {
		t.Errorf("the registry was asked for %q", text)
	}
	if _, err := client.Search(t.Context(), Query{Text: " "}); err == nil {
		t.Error("an empty search succeeds")
	}
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	})
	_, err = client.Search(t.Context(), Query{Text: "csv"})
	wantInstallError(t, err, "has no search")
}

func TestSearchRanksByDownloadsWhereScoresAreAlike(t *testing.T) {
	registry := npmtest.New(t)
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		const score = `"score": {"detail": {"popularity": 1}}`
		_, _ = w.Write([]byte(`{"objects": [{"package": {"name": "rare"}, "downloads": {"weekly": 3}, ` + score + `},
			{"package": {"name": "common"}, "downloads": {"weekly": 5000}, ` + score + `}]}`))
		return true
	})
	got, err := newClient(t, registry.URL, Options{}).Search(t.Context(), Query{Text: "csv", Limit: 1})
	if err != nil || len(got) != 1 || got[0].Name != "common" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTypes(t *testing.T) {
	type files = map[string]string
	registry := npmtest.New(t, append(published("@s/twin@1.2.0", "@s/twin@7.0.0", "none"),
		npmtest.Package{Name: "field", Manifest: object{"typings": "./lib/x"}, Files: files{"lib/x.d.ts": "field"}},
		npmtest.Package{Name: "exports",
			Manifest: object{"exports": object{".": object{"import": object{"types": "./x.d.mts"}}}},
			Files:    files{"x.d.mts": "exports"}},
		npmtest.Package{Name: "sibling", Manifest: object{"main": "x.cjs"}, Files: files{"x.d.cts": "sibling"}},
		npmtest.Package{Name: "split",
			Files: files{"index.d.ts": "export * from './lib/a.js'", "lib/a.d.ts": "import '../index'"}},
		npmtest.Package{Name: "escape", Manifest: object{"types": "../../x.d.ts"}},
		npmtest.Package{Name: "@types/s__twin", Version: "1.0.5", Files: files{"index.d.ts": "one"}},
		npmtest.Package{Name: "@types/s__twin", Version: "2.0.0", Files: files{"index.d.ts": "two"}},
	)...)
	client := newClient(t, registry.URL, Options{})
	for name, want := range map[string]Types{
		"field":   {Text: "field", Package: "field", Version: "1.0.0"},
		"exports": {Text: "exports", Package: "exports", Version: "1.0.0"},
		"sibling": {Text: "sibling", Package: "sibling", Version: "1.0.0"},
		"split": {Text: "export * from './lib/a.js'\n// File: lib/a.d.ts\nimport '../index'", Package: "split",
			Version: "1.0.0"},
		"@s/twin@^1": {Text: "one", Package: "@types/s__twin", Version: "1.0.5"},
		"@s/twin":    {Text: "two", Package: "@types/s__twin", Version: "2.0.0"},
		"none":       {Text: "", Package: "none", Version: "1.0.0"},
		"escape":     {Text: "", Package: "escape", Version: "1.0.0"},
	} {
		if got, err := client.Types(t.Context(), dependencies(name)[0]); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	_, err := client.Types(t.Context(), dependencies("nope")[0])
	wantInstallError(t, err, "not in the registry")
}
