// Package bridge lets scripts call the tools of other MCP servers.
//
// A [Bridge] holds the servers of a [Config], and connects to each when it is first needed. A
// [Toolset] is the part of them that a script may use: give one to a job as Job.Tools, or to an
// [Executor]. [Bridge.Listen] offers the same tools over HTTP, and [Bridge.Wrappers] writes typed
// TypeScript for them.
//
// A script's call starts in assets/tools, which only sends the names and the arguments. The host then
// resolves the names and applies the lists of tools (toolset.go), gets approval (approval.go), sends
// the request (internal/upstream), and decides what the script gets back (result.go). No rule is left
// to the script's side, which is not trusted.
//
// Errors are *job.Error, and name the server and the tool. A call that may have had its effect is
// never repeated.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/job"
)

// Options configure a [Bridge]. A zero field takes its default.
type Options struct {
	// ToolTimeout bounds a call to a server that has no Timeout of its own. Default: 60 s.
	ToolTimeout time.Duration
	// StartTimeout bounds starting a server and listing its tools. Default: 25 s, so that a script
	// learns of the failure before its own time is up.
	StartTimeout time.Duration
	// IdleTimeout is how long an unused connection stays open. A negative one keeps it open for
	// good. Default: 5 minutes.
	IdleTimeout time.Duration
	// MaxCalls is how many calls one script may make. Default: 1,000.
	MaxCalls int
	// MaxConcurrentCalls is how many of them run at once. The others wait. Default: 32.
	MaxConcurrentCalls int
	// MaxResult is the largest size of one message from a server, in bytes. Default: 16 MiB.
	MaxResult int
	// Approve is asked before each call that the servers' rules allow. An error refuses the call,
	// and the script sees its text in a PermissionDenied. It is called concurrently, and may block:
	// the wait does not count against the script's time limit.
	Approve func(context.Context, Call) error
	// Approvals say which calls need no question to the user. They overrule those of the servers.
	// Default: [ApproveAuto].
	Approvals []ApprovalRule
	// LoginFile holds the tokens of [Bridge.Login]. Default: jsandbox/logins.json in the user's
	// configuration folder, which is where the command keeps them.
	LoginFile string
	// Logger gets a line for each call, without arguments or results. Default: none.
	Logger *slog.Logger
}

// Call is a call of a tool. It has the exact names, however the script spelled them.
type Call struct {
	Server, Tool string
	// Arguments is a JSON object.
	Arguments json.RawMessage
	// Annotations are what the server says of the tool, such as that it is read-only. They are nil if
	// it says nothing, and must not be modified.
	Annotations *mcp.ToolAnnotations
}

// Bridge is a pool of upstream servers. It is safe for concurrent use, and must be closed.
type Bridge struct {
	options Options
	config  Config
	// servers are the enabled servers, in the order of the configuration.
	servers []*server
	secrets secrets
	offer   upstream.Offer
	prelude func() (string, error)
}

type server struct {
	Server
	upstream   *upstream.Server[catalog]
	references atomic.Pointer[references]
}

// New returns a bridge. It starts and connects to nothing.
func New(config Config, options Options) (*Bridge, error) {
	if err := cmp.Or(options.validate(config.Servers), config.validate()); err != nil {
		return nil, job.Errorf(job.CodeInvalidInput, "%v", err)
	}
	if dir := configfile.PrivateDir(); dir != "" && options.LoginFile == "" {
		options.LoginFile = filepath.Join(dir, "logins.json")
	}
	options.MaxCalls = cmp.Or(options.MaxCalls, 1000)
	options.MaxConcurrentCalls = cmp.Or(options.MaxConcurrentCalls, 32)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	b := &Bridge{options: options, config: config, secrets: findSecrets(config),
		prelude: sync.OnceValues(bundlePrelude)}
	for _, warning := range config.warnings {
		options.Logger.Warn(warning)
	}
	for _, s := range config.Servers {
		if !s.Disabled {
			b.servers = append(b.servers, b.newServer(s))
		}
	}
	return b, nil
}

func (o Options) validate(servers []Server) error {
	if min(o.ToolTimeout, o.StartTimeout) < 0 || min(o.MaxCalls, o.MaxConcurrentCalls, o.MaxResult) < 0 {
		return errors.New("a limit of the bridge is negative")
	}
	if err := checkApprovals(o.Approvals); err != nil {
		return fmt.Errorf("%s: %w", approvalsOption, err)
	}
	// A misspelled server would leave the default in force, which may allow more than was meant.
	for _, rule := range o.Approvals {
		pattern := strings.ToLower(rule.Pattern)
		if !strings.ContainsAny(pattern, "*?[") && !slices.ContainsFunc(servers, func(s Server) bool {
			return strings.HasPrefix(pattern+".", strings.ToLower(s.Name)+".")
		}) {
			return fmt.Errorf("%s names %q, which is not a server, nor a server's tool", approvalsOption, rule.Pattern)
		}
	}
	return nil
}

func (b *Bridge) newServer(s Server) *server {
	spec := upstream.Spec{
		Command: s.Command, Args: s.Args, Env: s.Env, Dir: s.Dir,
		URL: s.URL, Headers: s.Headers, SSE: s.SSE, Connect: s.Connect,
		Offer: &b.offer, NoRoots: s.NoRoots,
		Label:        func(question string) string { return "[" + s.Name + "] " + b.secrets.Text(question) },
		Timeout:      cmp.Or(s.Timeout, b.options.ToolTimeout, time.Minute),
		StartTimeout: cmp.Or(s.StartTimeout, b.options.StartTimeout, 25*time.Second),
		IdleTimeout:  cmp.Or(s.IdleTimeout, b.options.IdleTimeout, 5*time.Minute),
		MaxMessage:   cmp.Or(b.options.MaxResult, 16<<20),
	}
	if b.options.LoginFile != "" {
		spec.Login = b.tokensOf(s)
	}
	if err := s.incomplete(); err != nil {
		spec.Connect = func(context.Context) (mcp.Transport, error) { return nil, err }
	}
	prepare := func(tools []*mcp.Tool, about *mcp.InitializeResult) *catalog {
		return newCatalog(s, tools, about, b.secrets)
	}
	return &server{Server: s, upstream: upstream.New(spec, prepare)}
}

func bundlePrelude() (string, error) {
	bundle, err := assets.Bundle("tools/prelude.ts")
	return bundle + ".default", err
}

// Close ends calls in flight, and returns once every server's process is gone.
func (b *Bridge) Close() error {
	var closing sync.WaitGroup
	for _, s := range b.servers {
		closing.Go(s.upstream.Close)
	}
	closing.Wait()
	return nil
}

// ServerInfo describes a server to a client. It holds no address and no secret.
type ServerInfo struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

// Servers lists the servers that are not disabled.
func (b *Bridge) Servers() []ServerInfo {
	infos := make([]ServerInfo, len(b.servers))
	for i, s := range b.servers {
		infos[i] = ServerInfo{s.Name, s.Description, slices.Clone(s.Tags)}
	}
	return infos
}

// Secrets lists the files and the variables that hold the servers' credentials. Scripts that use
// the bridge never see them. Add them to the options of a sandbox that runs other scripts too.
func (b *Bridge) Secrets() (paths, variables []string) {
	paths = slices.Clone(b.config.secretPaths)
	if file, err := filepath.Abs(b.options.LoginFile); err == nil && b.options.LoginFile != "" {
		paths = append(paths, file)
	}
	return paths, slices.Clone(b.secrets.variables)
}

// ListTools returns the tools of a server that its rules allow. They must not be modified.
// A tool's schemas are usually the json.RawMessage that the server sent, but may be any value that
// marshals to a schema.
func (b *Bridge) ListTools(ctx context.Context, server string) ([]*mcp.Tool, error) {
	_, listed, err := b.all().open(ctx, server, upstream.Listed)
	if err != nil {
		return nil, err
	}
	return slices.Clone(listed.allowed), nil
}

// Tool returns one tool, which must not be modified. Here and everywhere, a name is matched
// exactly, and failing that without regard to case and punctuation.
func (b *Bridge) Tool(ctx context.Context, server, tool string) (*mcp.Tool, error) {
	found, err := b.all().find(ctx, server, tool, upstream.Listed)
	return found.tool, err
}

// Call calls a tool with arguments that marshal to a JSON object, or nil. A failure that the tool
// itself reports is in the result. In its StructuredContent, an integer that a float64 would round is
// a json.Number. If the server has lost its state since the call before, the result says so in its
// Meta, under "jsandbox/note".
func (b *Bridge) Call(ctx context.Context, server, tool string, arguments any) (*mcp.CallToolResult, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil,
			job.Errorf(job.CodeInvalidInput, "[%s.%s] The arguments cannot be sent as JSON: %v", server, tool, err)
	}
	a, err := newCaller(b.all()).call(ctx, request{Server: server, Tool: tool}, encoded)
	if err != nil {
		return nil, err
	}
	result, err := a.result.forGo()
	if err != nil {
		return nil, job.Errorf(job.CodeInternal, "[%s.%s] %v", server, tool, err)
	}
	if a.restarted != "" {
		result.Meta = mcp.Meta{"jsandbox/note": a.restarted}
	}
	return result, nil
}

// Wrappers returns a TypeScript module with a typed function for each of a server's tools.
func (b *Bridge) Wrappers(ctx context.Context, server string) (string, error) {
	s, listed, err := b.all().open(ctx, server, upstream.Listed)
	if err != nil {
		return "", err
	}
	return typegen.Module(s.Name, listed.allowed), nil
}

// Wrapper returns a module like that of [Bridge.Wrappers], for one tool.
func Wrapper(server string, tool *mcp.Tool) string { return typegen.Module(server, []*mcp.Tool{tool}) }

func serverName(s *server) string { return s.Name }

// findServer resolves a name among the servers that a script may use.
func (b *Bridge) findServer(among []*server, name string) (*server, error) {
	matches := names.Match(among, serverName, name)
	if len(matches) == 1 {
		return among[matches[0]], nil
	}
	problem := "not found"
	if len(matches) > 1 {
		problem = "is ambiguous"
	} else if i := slices.IndexFunc(b.config.Servers, func(s Server) bool { return s.Name == name }); i >= 0 &&
		b.config.Servers[i].Disabled {
		problem = "is disabled"
	}
	return nil, job.Errorf(job.CodeNotFound, "Server '%.100s' %s. Available: %s", name, problem,
		names.List(namesOf(among, serverName)))
}

// catalog returns a server's tools. It may connect, so it first notes what the client can do.
func (b *Bridge) catalog(ctx context.Context, s *server, need upstream.Need) (*catalog, error) {
	b.offer.Include(downstream.From(ctx))
	listed, err := s.upstream.Catalog(ctx, need)
	if err != nil {
		return nil, b.unreachable(ctx, s, err)
	}
	return listed, nil
}

func (b *Bridge) unreachable(ctx context.Context, s *server, err error) *job.Error {
	code := job.CodeInternal
	if ctx.Err() != nil || errors.Is(err, upstream.ErrClosed) {
		code = job.CodeCanceled
	}
	return job.Errorf(code, "Failed to connect to server '%s': %s", s.Name, b.secrets.inMessage(s.Server, err))
}

func namesOf[T any](items []T, name func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	return all
}
