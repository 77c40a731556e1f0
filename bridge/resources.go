package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/search"
	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/job"
)

// A server's lists of tools decide about its resources and prompts too, under these names. Otherwise
// a script could read as a resource what it may not read with a tool.
const (
	resourcesName = "resources/read"
	promptsName   = "prompts/get"
)

// callMethod serves the functions of mcp that are about resources, prompts and instructions.
func (c *caller) callMethod(ctx context.Context, r request, args json.RawMessage, a *answer) (err error) {
	start := time.Now()
	var listed *catalog
	if a.server, listed, err = c.open(ctx, r.Server, upstream.Connected); err != nil {
		return err
	}
	var send upstream.Request
	name := resourcesName
	switch r.Method {
	case "getInstructions":
		a.JSON, err = json.Marshal(listed.instructions)
		return err
	case "listResources":
		send = upstream.ListResources
	case "listResourceTemplates":
		send = upstream.ListResourceTemplates
	case "readResource":
		send = upstream.ReadResource(r.Name)
	case "listPrompts":
		send, name = upstream.ListPrompts, promptsName
	case "getPrompt":
		send, name = upstream.GetPrompt(r.Name, promptArguments(args)), promptsName
	default:
		return job.Errorf(job.CodeInvalidInput, "[%s] There is no such function", r)
	}
	if !a.server.allows(name) || !c.has(target{a.server, &mcp.Tool{Name: name}}) {
		const format = "[%s] It is not allowed. The server's lists of tools decide that, under the name %q"
		return job.Errorf(job.CodePermission, format, r, name)
	}
	made := Call{Server: a.server.Name, Tool: r.Method, Arguments: args,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	a.JSON, err = c.send(ctx, made, send, a)
	c.record(ctx, made, outcomeOf(err, false), len(a.JSON), time.Since(start))
	return err
}

// promptArguments takes a number or a boolean for its text, since a prompt's arguments are all strings.
func promptArguments(args json.RawMessage) map[string]string {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(args, &given) // It is an object.
	texts := map[string]string{}
	for name, value := range given {
		if texts[name] = string(value); value[0] == '"' {
			texts[name] = unquote(value)
		}
	}
	return texts
}

// Reference is a resource or a prompt that a search found.
type Reference struct {
	Server, Name string
	// Usage is TypeScript that shows how a script gets it.
	Usage string
}

// references is an index of one server's resources and prompts. It is immutable.
type references struct {
	// of and changes say which state of the server it was made from.
	of      *catalog
	changes int64

	all   []Reference
	index *search.Index
}

// references lists resources and prompts only when a search needs them, since that can be costly.
// A server that is slow to list them is searched without them.
func (b *Bridge) references(ctx context.Context, s *server, listed *catalog) *references {
	changes := s.upstream.ListChanges()
	if known := s.references.Load(); known != nil && known.of == listed && known.changes == changes {
		return known
	}
	const patience, most = 2 * time.Second, 2000
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var lists [3][]struct {
		Name, Title, Description, URI, URITemplate string
		Arguments                                  []*mcp.PromptArgument
	}
	hasResources, hasPrompts := listed.hasResources && s.allows(resourcesName), listed.hasPrompts &&
		s.allows(promptsName)
	var listing sync.WaitGroup
	for i, list := range []upstream.Request{upstream.ListResources, upstream.ListResourceTemplates,
		upstream.ListPrompts} {
		if []bool{hasResources, hasResources, hasPrompts}[i] {
			listing.Go(func() {
				data, _ := s.upstream.Send(limited, &upstream.Caller{OnlyLists: true}, list)
				_ = json.Unmarshal(b.secrets.JSON(data), &lists[i])
			})
		}
	}
	listing.Wait()

	made := &references{of: listed, changes: changes}
	var documents []search.Document
	for _, list := range lists {
		for _, item := range list[:min(len(list), most)] {
			description, address := cmp.Or(item.Description, item.Title, item.Name), item.URI+item.URITemplate
			kind, usage := "resource", typegen.ResourceUsage(s.Name, address, description)
			if address == "" {
				kind, usage = "prompt", typegen.PromptUsage(s.Name, item.Name, description, item.Arguments)
			}
			made.all = append(made.all, Reference{s.Name, item.Name, usage})
			documents = append(documents, search.Document{
				Name: item.Name, Context: kind + " " + item.Title, Description: item.Description, Details: address,
			})
		}
	}
	if listed.instructions != "" {
		made.all = append(made.all, instructionsOf(s, listed))
		documents = append(documents, search.Document{Name: instructionsName, Description: listed.instructions})
	}
	made.index = search.NewIndex(documents)
	if ctx.Err() == nil {
		s.references.Store(made)
	}
	return made
}

const instructionsName = "instructions"

func instructionsOf(s *server, listed *catalog) Reference {
	return Reference{s.Name, instructionsName, typegen.InstructionsUsage(s.Name, listed.instructions)}
}

// searchReferences returns the best few, and then the instructions of the server whose tool is best.
func (b *Bridge) searchReferences(ctx context.Context, listings []listing, query, bestServer string) []Reference {
	const most = 3
	all, indexes := make([]*references, len(listings)), make([]*search.Index, len(listings))
	var indexing sync.WaitGroup
	for i, l := range listings {
		indexing.Go(func() {
			all[i] = b.references(ctx, l.server, l.catalog)
			indexes[i] = all[i].index
		})
	}
	indexing.Wait()
	var found []Reference
	hits := search.Search(indexes, query)
	for _, hit := range hits[:min(len(hits), most)] {
		// Instructions are long and have most words, so they would match nearly any query for another server's tool.
		if reference := all[hit.Index].all[hit.Document]; reference.Name != instructionsName || bestServer == "" {
			found = append(found, reference)
		}
	}
	for _, l := range listings {
		if l.server.Name == bestServer && strings.TrimSpace(l.catalog.instructions) != "" {
			if instructions := instructionsOf(l.server, l.catalog); !slices.Contains(found, instructions) {
				found = append(found, instructions)
			}
		}
	}
	return found
}
