// Package mcpserver offers a jsandbox sandbox to MCP clients: its tools, its files and a prompt.
//
// A [Server] speaks over standard input and output ([Server.ServeStdio]) or over streamable HTTP
// ([Server.Serve], [Server.Handler]). [Server.MCP] gives the SDK's server, to add Go tools to or
// to connect to any other transport.
package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/buildinfo"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/mcpserver/internal/keep"
	"github.com/jsandbox/jsandbox/mcpserver/internal/peers"
	"github.com/jsandbox/jsandbox/mcpserver/internal/stdio"
	"github.com/jsandbox/jsandbox/npm"
)

// Options configure a [Server]. The zero value serves the embedded engine, with no permissions.
type Options struct {
	// Sandbox configures the sandbox that the server makes and owns. Its Logger is the server's
	// too. The npm tools are offered when its Installer is set.
	Sandbox jsandbox.Options
	// Permissions are granted to the scripts of run_js_ephemeral and of sessions.
	Permissions job.Permissions
	// FilesDir is the host folder that those scripts see as ./files. Default: none, and returned
	// files are kept in memory for an hour.
	FilesDir string
	// Tools lists the built-in tools to offer, as patterns such as "run_js*". Default: all.
	Tools []string
	// CodeMode adds the tools whose scripts call other MCP servers.
	CodeMode CodeMode
	// Limits bound requests and results.
	Limits Limits
	// Peers lists the replicas that share a load balancer and a token with this one, as HOST:PORT.
	// A host stands for all the addresses that it resolves to. Over HTTP, a request for a peer's
	// session or file is passed to that peer. Sandbox.Replica must differ between them, and is
	// random by default. Default: none.
	Peers []string
	// Traces is given a span for each tool call, with installs, runs and upstream calls beneath it.
	// Default: no traces.
	Traces trace.TracerProvider
}

// Limits bound the messages of a [Server], in bytes. A zero field takes its default.
type Limits struct {
	// Request is the size of one request. Default: 4 MiB.
	Request int
	// ResultText is the size of all the text in one result. What is cut stays readable by URI.
	// Default: 25,000, where clients begin to cut, plus InlineText and the sandbox's Limits.Output
	// if those are set.
	ResultText int
	// InlineText is the largest text file whose content a result holds. Default: 8 KiB.
	InlineText int
	// InlineTotal is the encoded size of a result, past which files are given by URI alone.
	// Default: 900 KiB, since clients cut results near 1 MB.
	InlineTotal int
	// Resource is the largest file that resources/read returns whole. Default: 64 MiB over HTTP, and otherwise what
	// fits in a message of 10 MiB.
	Resource int
	// KeptFiles is the memory for output that was cut, and for returned files where there is no
	// FilesDir. Past it the oldest are dropped. Default: 64 MiB.
	KeptFiles int
}

func (l Limits) withDefaults(output int) Limits {
	return Limits{
		Request:     cmp.Or(l.Request, 4<<20),
		ResultText:  cmp.Or(l.ResultText, 25_000+l.InlineText+output),
		InlineText:  cmp.Or(l.InlineText, 8<<10),
		InlineTotal: cmp.Or(l.InlineTotal, 900<<10),
		Resource:    cmp.Or(l.Resource, 64<<20),
		KeptFiles:   cmp.Or(l.KeptFiles, 64<<20),
	}
}

// Server is an MCP server. It is safe for concurrent use, and may serve several transports at
// once. Its creator must close it.
type Server struct {
	options Options
	sandbox *jsandbox.Sandbox
	mcp     *mcp.Server
	logger  *slog.Logger
	metrics *metrics
	kept    *keep.Store
	clients clients
	// tools are the built-in ones on offer, in the order in which they are listed.
	tools []tool
	// hasResourceLimit reports that Limits.Resource was set.
	hasResourceLimit bool
}

// New returns a server. It does no slow work: see [jsandbox.Sandbox.Warm].
func New(options Options) (*Server, error) {
	hasResourceLimit := options.Limits.Resource > 0
	if err := options.normalize(); err != nil {
		return nil, err
	}
	sandbox, err := jsandbox.New(options.Sandbox)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options,
		sandbox: sandbox,
		logger:  cmp.Or(options.Sandbox.Logger, slog.New(slog.DiscardHandler)),
		metrics: newMetrics(sandbox),
		kept:    keep.New(options.Limits.KeptFiles),
	}
	s.clients.replica, s.hasResourceLimit = s.replica(), hasResourceLimit
	s.mcp = mcp.NewServer(
		&mcp.Implementation{Name: "jsandbox", Title: "JavaScript sandbox", Version: buildinfo.Version()},
		&mcp.ServerOptions{
			Instructions: instructions,
			Capabilities: &mcp.ServerCapabilities{
				Tools:     &mcp.ToolCapabilities{ListChanged: true},
				Prompts:   &mcp.PromptCapabilities{},
				Resources: &mcp.ResourceCapabilities{},
			},
		})
	s.mcp.AddReceivingMiddleware(followCaller, s.tailorToolList, s.tailorResourceRead)
	s.addFileResources()
	s.addPrompt()
	s.addRunTools()
	if packages, ok := options.Sandbox.Installer.(*npm.Client); ok {
		s.addPackageTools(packages)
	}
	if err := s.addCodeModeTools(); err != nil {
		_ = s.Close()
		return nil, err
	}
	if len(s.tools) == 0 {
		s.logger.Warn("no tool matches the list of tools to offer", "patterns", options.Tools)
	}
	return s, nil
}

func (o *Options) normalize() error {
	for _, pattern := range o.Tools {
		if wildcard.Check(pattern) != nil {
			return fmt.Errorf("the tool pattern %q is malformed", pattern)
		}
	}
	if err := netpolicy.Validate(o.Permissions.Net); err != nil {
		return err
	}
	if l := o.Limits; min(l.Request, l.ResultText, l.InlineText, l.InlineTotal, l.Resource, l.KeptFiles) < 0 {
		return fmt.Errorf("a limit is negative: %+v", l)
	}
	if err := o.normalizeCodeMode(); err != nil {
		return err
	}
	for _, peer := range o.Peers {
		if err := peers.CheckAddress(peer); err != nil {
			return err
		}
		o.Sandbox.Replica = cmp.Or(o.Sandbox.Replica, strings.ToLower(rand.Text()[:8]))
	}
	o.Limits = o.Limits.withDefaults(o.Sandbox.Limits.Output)
	o.Sandbox.Route = cmp.Or(o.Sandbox.Route, job.RouteAuto)
	if o.FilesDir == "" {
		return nil
	}
	var err error
	o.FilesDir, err = filepath.Abs(o.FilesDir)
	return err
}

// MCP returns the SDK's server. Tools added to it are listed after the built-in ones.
func (s *Server) MCP() *mcp.Server { return s.mcp }

// Sandbox returns the sandbox that runs the server's scripts. The server closes it.
func (s *Server) Sandbox() *jsandbox.Sandbox { return s.sandbox }

// ServeStdio serves one client, a message a line, until in or ctx ends. A line that is malformed
// or too long is refused, and the next is served. At the end of in, calls in flight have three
// seconds to finish; at the end of ctx they are cancelled at once, and a read of in may be left
// pending. Neither end is an error.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	calls, cancelCalls := context.WithCancel(ctx)
	defer cancelCalls()
	conn := stdio.New(in, out, s.options.Limits.Request)
	if _, err := s.mcp.Connect(withCaller(ctx, calls), conn, nil); err != nil {
		return err
	}
	return conn.Wait(ctx, cancelCalls)
}

// Close ends all jobs and sessions. It does not close the Docker backend or the installer.
func (s *Server) Close() error {
	s.kept.Clear()
	return s.sandbox.Close()
}

type callerKey struct{}

// withCaller returns a ctx whose requests end when caller does. The SDK hands a transport's values
// down to handlers, but not, in most protocol versions, its cancellation.
func withCaller(ctx, caller context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func followCaller(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if caller, ok := ctx.Value(callerKey{}).(context.Context); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(caller, cancel)()
		}
		return next(ctx, method, request)
	}
}
