package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/mcpserver/internal/outline"
	"github.com/jsandbox/jsandbox/npm"
)

// maxTypeLookups bounds the downloads that one call can start.
const maxTypeLookups = 32

type packageTools struct {
	client *npm.Client
	// room is the size of a result.
	room int
}

func (s *Server) addPackageTools(client *npm.Client) {
	p := packageTools{client, s.options.Limits.ResultText}
	dependencies := dependenciesField()
	dependencies.required = true
	s.addTool(tool{
		name: "get_dependency_types", title: "Read npm packages' types", readOnly: true,
		description: "Returns the TypeScript declarations of npm packages, their own or from @types. " +
			"Use it to learn a package's API. A large one comes as an outline: then ask for a symbol.",
		input: []field{
			dependencies,
			{name: "symbol", kind: kindString, description: "A name to give in full, such as chunk or Server.listen"},
		},
		handle: p.types,
	})
	s.addTool(tool{
		name: "search_npm_packages", title: "Search npm", readOnly: true,
		description: "Finds the five most popular matching npm packages, with the start of each README.",
		input: []field{
			{name: "searchTerm", kind: kindString, required: true, nonEmpty: true},
			{name: "qualifiers", kind: kindObject, fields: []field{
				{name: "author", kind: kindString},
				{name: "maintainer", kind: kindString},
				{name: "scope", kind: kindString},
				{name: "keywords", kind: kindString},
				{name: "not", kind: kindString, description: "unstable or insecure"},
				{name: "is", kind: kindString},
				{name: "boostExact", kind: kindString, example: `"false"`},
			}},
		},
		handle: p.search,
	})
}

func (p packageTools) search(ctx context.Context, c *call) *mcp.CallToolResult {
	term, qualifiers := c.args.text("searchTerm"), c.args.object("qualifiers")
	found, err := p.client.Search(ctx, npm.Query{
		Text:       term,
		Author:     qualifiers.text("author"),
		Maintainer: qualifiers.text("maintainer"),
		Scope:      qualifiers.text("scope"),
		Keywords:   qualifiers.text("keywords"),
		Not:        qualifiers.text("not"),
		Is:         qualifiers.text("is"),
		BoostExact: qualifiers.text("boostExact"),
	})
	if err != nil {
		return failureAfter(fmt.Sprintf("Failed to search npm packages for %.200q. Error: ", term), failure.Coded(err))
	}
	if len(found) == 0 {
		return textResult("No packages found.")
	}
	type entry struct {
		Name          string `json:"name"`
		Description   string `json:"description"`
		ReadmeSnippet string `json:"readmeSnippet"`
	}
	entries := make([]entry, len(found))
	for i, hit := range found {
		entries[i] = entry{
			Name:          hit.Name,
			Description:   cmp.Or(snippet(hit.Description), "No description available."),
			ReadmeSnippet: cmp.Or(snippet(hit.Readme), "README not available."),
		}
	}
	return jsonResult(entries, "  ")
}

func snippet(text string) string {
	if start := fmt.Sprintf("%.500s", text); len(start) < len(text) {
		return start + "..."
	}
	return text
}

type typesEntry struct {
	Name         string `json:"name"`
	HasTypes     bool   `json:"hasTypes"`
	Types        string `json:"types,omitempty"`
	TypesPackage string `json:"typesPackage,omitempty"`
	Version      string `json:"version,omitempty"`
	// Note says that Types is an outline.
	Note string `json:"note,omitempty"`
	// Error tells a package that could not be read from one that has no types.
	Error string `json:"error,omitempty"`
}

func (p packageTools) types(ctx context.Context, c *call) *mcp.CallToolResult {
	dependencies := dependenciesOf(c.args)
	if len(dependencies) > maxTypeLookups {
		return failedCall(job.Errorf(job.CodeInvalidInput,
			"dependencies has %d entries, and one call reads at most %d", len(dependencies), maxTypeLookups))
	}
	entries := make([]typesEntry, len(dependencies))
	var lookups sync.WaitGroup
	for i, dependency := range dependencies {
		lookups.Go(func() {
			symbol := strings.TrimSpace(c.args.text("symbol"))
			entries[i] = p.lookUpTypes(ctx, dependency, symbol, p.room/len(dependencies))
		})
	}
	lookups.Wait()
	if err := ctx.Err(); err != nil {
		return failedCall(failure.Coded(err))
	}
	return jsonResult(entries, "")
}

func (p packageTools) lookUpTypes(ctx context.Context, dependency job.Dependency, symbol string, room int) typesEntry {
	entry := typesEntry{Name: dependency.Name}
	types, err := p.client.Types(ctx, dependency)
	if err != nil {
		entry.Error = fmt.Sprintf("%.400s", err)
	}
	if types.Text == "" {
		return entry
	}
	entry.HasTypes, entry.Types, entry.Version = true, types.Text, types.Version
	if types.Package != dependency.Name {
		entry.TypesPackage = types.Package
	}
	if symbol == "" && types.Rest == "" && jsonSize(entry) < room {
		return entry
	}
	declarations := outline.Parse(types.Text, types.Rest)
	// How much JSON's escapes add is not known ahead, so the limit shrinks until the entry fits.
	for limit := room; limit > 0; limit = limit * 9 / 10 {
		if symbol == "" {
			entry.Types, entry.Note = declarations.Outline(limit), "An outline. Pass symbol for a name's full text."
		} else {
			entry.Types = declarations.Symbol(symbol, limit)
		}
		if jsonSize(entry) < room {
			break
		}
	}
	return entry
}

// jsonSize is what an entry takes in the list, with its comma and a share of the brackets.
func jsonSize(entry typesEntry) int { return textSize(jsonResult(entry, "").Content[0]) + len("[,]") }
