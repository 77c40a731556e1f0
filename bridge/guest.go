package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/internal/exactjson"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// guestPort is the port on which a script finds the HTTP bridge.
const guestPort = 3000

// ToolsDriver makes a Toolset a [job.Tools]. What it returns is private to jsandbox.
func (t *Toolset) ToolsDriver() job.Driver { return newCaller(t) }

func (c *caller) ToolsDriver() job.Driver { return c }

func (*caller) Name() string { return "bridge" }

// guestConfig is Config in assets/tools/config.ts.
type guestConfig struct {
	Servers    []guestServer `json:"servers"`
	Agent      bool          `json:"agent"`
	Workspace  string        `json:"workspace"`
	Env        []string      `json:"env,omitempty"`
	EnvRefusal string        `json:"envRefusal"`
}

type guestServer struct {
	Name     string   `json:"name"`
	Variable string   `json:"variable,omitempty"`
	Tools    []string `json:"tools,omitzero"`
	Denied   []string `json:"denied,omitempty"`
}

// Open implements extension.Opener. It makes c the caller of one script.
func (c *caller) Open(ctx context.Context, j *job.Job, program *source.Program) (*extension.Extension, error) {
	b := c.bridge
	c.journal = &journal{secrets: b.secrets.Masker, counted: map[string]int{}}
	c.client, c.progress, c.largeResult = downstream.From(ctx), j.Progress, make(chan struct{}, 1)
	prelude, err := b.prelude()
	if err != nil {
		return nil, job.Errorf(job.CodeInternal, "the tool proxy cannot be built: %v", err)
	}
	imported, err := c.importedServers(program.Imports)
	if err != nil {
		return nil, err
	}
	catalogs, err := c.preload(ctx, program.Code, slices.Collect(maps.Values(imported)))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for file, s := range imported {
		var tools []*mcp.Tool
		for _, found := range c.usable(s, catalogs[s]) {
			tools = append(tools, found.tool)
		}
		isModule := program.Module && !strings.HasSuffix(file, ".cjs") || strings.HasSuffix(file, ".mjs")
		files[file] = []byte(typegen.Script(s.Name, tools, isModule))
	}
	config := guestConfig{
		Servers: make([]guestServer, len(c.servers)), Agent: c.tags != nil, Workspace: workspace.Dir,
		EnvRefusal: `Requires env access to "{name}". Allow it with ` + option.AllowEnv.With("{name}"),
		Env:        slices.AppendSeq(slices.Clone(j.Permissions.Env), maps.Keys(j.Env)),
	}
	for i, s := range c.servers {
		config.Servers[i] = c.describe(s, catalogs[s])
		c.known.Store(s, catalogs[s])
	}
	paths, variables := b.Secrets()
	return &extension.Extension{
		Prelude: prelude, Config: config, Files: files,
		Functions:   map[string]job.Function{"call": c.callFromGuest},
		Services:    map[int]http.Handler{guestPort: http.HandlerFunc(c.serveHTTP)},
		SecretPaths: paths, SecretVariables: variables, Secrets: b.secrets.Masker,
		Start: func(attempt extension.Attempt) { c.attempt.Store(&attempt) }, Finish: c.finish,
	}, nil
}

// importedServers finds the imports of './<server>-wrappers', by the name of the file.
func (c *caller) importedServers(specifiers []string) (map[string]*server, error) {
	imported := map[string]*server{}
	for _, specifier := range specifiers {
		file, isLocal := strings.CutPrefix(specifier, "./")
		at := strings.LastIndex(file, "-wrappers")
		if !isLocal || at < 0 ||
			!slices.Contains([]string{"", ".js", ".mjs", ".cjs", ".ts"}, file[at+len("-wrappers"):]) {
			continue
		}
		s, err := c.bridge.findServer(c.servers, file[:at])
		if err != nil {
			return nil, wrapperError(file[:at], err)
		}
		imported[file] = s
	}
	return imported, nil
}

// preload lists the tools of the servers that the script requires. It also lists those of the servers
// that the script seems to use, unless they are slow to answer. The script can call any other server
// too, but cannot enumerate its tools before the first call.
func (c *caller) preload(ctx context.Context, code string, required []*server) (map[*server]*catalog, error) {
	if c.named {
		required = c.servers
	}
	catalogs := map[*server]*catalog{}
	waits := c.bridge.gather(ctx, slices.Concat(required, mentioned(code, c.servers)))
	for _, s := range required {
		var err error
		if catalogs[s], err = c.bridge.catalog(ctx, s, upstream.Listed); err != nil {
			return nil, wrapperError(s.Name, err)
		}
	}
	for _, wait := range waits[len(required):] {
		if l := wait(); l.err == nil {
			catalogs[l.server] = l.catalog
		}
	}
	return catalogs, nil
}

// mentioned guesses which servers code reaches through mcp. A wrong guess changes the result of no call.
func mentioned(code string, servers []*server) []*server {
	if !strings.Contains(code, "mcp") {
		return nil
	}
	computed := strings.Count(code, "mcp[") > strings.Count(code, `mcp["`)+strings.Count(code, "mcp['")
	if computed || strings.Contains(code, "values(mcp)") || strings.Contains(code, "entries(mcp)") {
		return servers
	}
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		words[names.Fold(word)] = true
	}
	return slices.DeleteFunc(slices.Clone(servers), func(s *server) bool {
		return !words[names.Fold(s.Name)] && !strings.Contains(code, "'"+s.Name+"'") &&
			!strings.Contains(code, `"`+s.Name+`"`)
	})
}

func (c *caller) describe(s *server, listed *catalog) guestServer {
	described := guestServer{Name: s.Name}
	if c.named {
		if described.Variable = names.Identifier(s.Name); names.IsReserved(described.Variable) {
			described.Variable += "_0"
		}
	}
	if listed == nil {
		return described
	}
	described.Tools = []string{}
	for _, tool := range listed.all {
		switch {
		case !c.has(target{s, tool}):
		case listed.isAllowed[tool.Name]:
			described.Tools = append(described.Tools, tool.Name)
		default:
			described.Denied = append(described.Denied, tool.Name)
		}
	}
	return described
}

// guestReply is Reply in assets/tools/call.ts.
type guestReply struct {
	*exactjson.Value
	Code    job.ErrorCode `json:"code,omitempty"`
	Message string        `json:"message,omitempty"`
	Changed *guestServer  `json:"changed,omitempty"`
}

// callFromGuest takes a request and the JSON text of its arguments.
func (c *caller) callFromGuest(ctx context.Context, args []json.RawMessage) (any, error) {
	var r request
	var arguments string
	if len(args) != 2 || json.Unmarshal(args[0], &r) != nil || json.Unmarshal(args[1], &arguments) != nil {
		return nil, errors.New("the names of a server and a tool must be strings")
	}
	a, err := c.call(ctx, r, json.RawMessage(arguments))
	defer a.charge.release()
	if err != nil {
		return guestReply{Code: codeOf(err), Message: err.Error()}, nil
	}
	reply := guestReply{Value: &a.Value}
	// The call may have changed the server's tools, and the script's next line may use the new ones.
	if listed, err := a.server.upstream.Catalog(ctx, upstream.IfReady); err == nil {
		if earlier, _ := c.known.Swap(a.server, listed); earlier != listed {
			reply.Changed = new(c.describe(a.server, listed))
		}
	}
	return reply, nil
}
