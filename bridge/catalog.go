package bridge

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/search"
	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/wildcard"
)

// catalog is one list of a server's tools. It is immutable.
type catalog struct {
	// all has the denied tools too, so that a denied name never resolves to an allowed tool of
	// a similar spelling.
	all, allowed []*mcp.Tool
	isAllowed    map[string]bool
	index        func() *search.Index

	instructions             string
	hasResources, hasPrompts bool
}

func toolName(tool *mcp.Tool) string { return tool.Name }

// allows applies the server's lists of tools. A denial ignores case, so that a typo in it does not
// leave a tool open.
func (s Server) allows(tool string) bool {
	return (s.AllowTools == nil || wildcard.MatchAny(s.AllowTools, tool)) &&
		!wildcard.MatchAny(namesOf(s.DenyTools, strings.ToLower), strings.ToLower(tool))
}

func newCatalog(s Server, tools []*mcp.Tool, about *mcp.InitializeResult, hidden secrets) *catalog {
	c := &catalog{isAllowed: map[string]bool{}, instructions: hidden.Text(about.Instructions)}
	if offered := about.Capabilities; offered != nil {
		c.hasResources, c.hasPrompts = offered.Resources != nil, offered.Prompts != nil
	}
	for _, tool := range tools {
		if tool == nil {
			continue
		}
		if _, repeated := c.isAllowed[tool.Name]; repeated {
			continue
		}
		tool = hidden.inTool(tool)
		c.all = append(c.all, tool)
		c.isAllowed[tool.Name] = s.allows(tool.Name)
		if c.isAllowed[tool.Name] {
			c.allowed = append(c.allowed, tool)
		}
	}
	c.index = sync.OnceValue(func() *search.Index {
		documents := make([]search.Document, len(c.allowed))
		for i, tool := range c.allowed {
			documents[i] = search.Document{
				Name: tool.Name, Context: s.Name + " " + tool.Title, Description: tool.Description,
				Details: s.Description + " " + strings.Join(s.Tags, " ") + " " + parameterText(tool),
			}
		}
		return search.NewIndex(documents)
	})
	return c
}

func parameterText(tool *mcp.Tool) string {
	var schema struct {
		Properties map[string]struct{ Description string }
	}
	if encoded, err := json.Marshal(tool.InputSchema); err == nil {
		_ = json.Unmarshal(encoded, &schema) // A schema of another shape is not searched.
	}
	var text strings.Builder
	for name, property := range schema.Properties {
		text.WriteString(name + " " + property.Description + " ")
	}
	return text.String()
}

// listing is a server's catalog, or why there is none.
type listing struct {
	server  *server
	catalog *catalog
	err     error
}

// gather asks servers for their tools all at once. Each returned function waits for one server, and
// gives up on a slow one.
func (b *Bridge) gather(ctx context.Context, servers []*server) []func() listing {
	waits := make([]func() listing, len(servers))
	for i, s := range servers {
		waits[i] = sync.OnceValue(func() listing {
			listed, err := b.catalog(ctx, s, upstream.IfReady)
			return listing{s, listed, err}
		})
		go waits[i]()
	}
	return waits
}

// Match is a tool that a search found.
type Match struct {
	Server string
	// Tool must not be modified.
	Tool *mcp.Tool
	// Signature is TypeScript that shows how a script calls the tool.
	Signature string
}

// SearchResult is what [Bridge.Search] found.
type SearchResult struct {
	// Matches are sorted with the best first. Total is their number before the limit is applied.
	Matches []Match
	Total   int
	// References are the resources and prompts that match best, and the instructions of the server
	// whose tool is the best match.
	References []Reference
	// Skipped has an error for each server that could not be searched.
	Skipped []error
}

// Search ranks the tools of all servers for a query in words, and returns up to limit of them.
func (b *Bridge) Search(ctx context.Context, query string, limit int) SearchResult {
	var result SearchResult
	var listings []listing
	var indexes []*search.Index
	for _, wait := range b.gather(ctx, b.servers) {
		if l := wait(); l.err != nil {
			result.Skipped = append(result.Skipped, l.err)
		} else {
			listings, indexes = append(listings, l), append(indexes, l.catalog.index())
		}
	}
	hits := search.Search(indexes, query)
	result.Total = len(hits)
	for _, hit := range hits[:max(0, min(limit, len(hits)))] {
		l := listings[hit.Index]
		tool := l.catalog.allowed[hit.Document]
		result.Matches = append(result.Matches, Match{l.server.Name, tool, typegen.Signature(l.server.Name, tool)})
	}
	var bestServer string
	if len(result.Matches) > 0 {
		bestServer = result.Matches[0].Server
	}
	result.References = b.searchReferences(ctx, listings, query, bestServer)
	return result
}
