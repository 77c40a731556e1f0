package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
)

// Query is a search of the registry. It needs Text or a qualifier.
type Query struct {
	// Text may have several words.
	Text string
	// The qualifiers are the registry's: Keywords takes "a,b" for either and "a+b" for both, Not and
	// Is take "unstable" or "insecure", and BoostExact takes "false".
	Author, Maintainer, Scope, Keywords, Not, Is, BoostExact string
	// Limit is the number of results. Default: 5. At most 20.
	Limit int
}

// SearchResult is a package that a search found. What the registry does not have is empty.
type SearchResult struct {
	Name, Version, Description string
	Readme                     string
}

// Search returns the most popular of the packages that match, without those that may not be installed.
func (c *Client) Search(ctx context.Context, query Query) ([]SearchResult, error) {
	text := query.text()
	if text == "" {
		return nil, job.Errorf(job.CodeInvalidInput, "the search term is empty").
			WithHint(`Give a word or a few, such as "csv parser".`)
	}
	limit := min(cmp.Or(max(query.Limit, 0), 5), 20)
	return within(ctx, c, func(ctx context.Context) ([]SearchResult, error) {
		hits, err := c.registry.Search(ctx, "@"+strings.TrimPrefix(query.Scope, "@"), text, 20)
		switch registry.Status(err) {
		case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
			return nil, job.Errorf(job.CodeInstall, "this npm registry has no search: %v", err).
				WithHint("Packages can still be installed by name.")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot search npm: %w", err)
		}
		hits = slices.DeleteFunc(hits, func(hit registry.Hit) bool {
			return !resolve.ValidName(hit.Package.Name) || c.rules.CheckName(hit.Package.Name) != nil
		})
		sorting.Stable(hits, func(a, b registry.Hit) int {
			return cmp.Or(cmp.Compare(b.Downloads.Weekly, a.Downloads.Weekly),
				cmp.Compare(b.Score.Detail.Popularity, a.Score.Detail.Popularity))
		})
		results := make([]SearchResult, min(limit, len(hits)))
		var readers sync.WaitGroup
		for i := range results {
			found := hits[i].Package
			readers.Go(func() {
				results[i] = SearchResult{Name: found.Name, Version: found.Version, Description: found.Description,
					Readme: c.readme(ctx, found.Name)}
			})
		}
		readers.Wait()
		return results, ctx.Err()
	})
}

func (q Query) text() string {
	words := strings.Fields(q.Text)
	for _, qualifier := range [][2]string{
		{"author", q.Author}, {"maintainer", q.Maintainer}, {"scope", strings.TrimPrefix(q.Scope, "@")},
		{"keywords", q.Keywords}, {"not", q.Not}, {"is", q.Is}, {"boost-exact", q.BoostExact},
	} {
		// A space would end the qualifier.
		if values := strings.Fields(strings.ReplaceAll(qualifier[1], ",", " ")); len(values) > 0 {
			words = append(words, qualifier[0]+":"+strings.Join(values, ","))
		}
	}
	return strings.Join(words, " ")
}

// readme returns "" on any error, since a search is useful without it.
func (c *Client) readme(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	var document struct{ Readme string }
	data, _ := c.registry.Document(ctx, name, true)
	if json.Unmarshal(data, &document) != nil || strings.HasPrefix(document.Readme, "ERROR: No README") {
		return ""
	}
	return document.Readme
}
