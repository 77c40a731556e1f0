package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/wildcard"
)

// Config lists upstream servers, and the agents that use them. [LoadConfig] reads one from a file.
// It must not be modified once it is given to [New].
type Config struct {
	// Servers are in the order in which a bare tool name is looked for.
	Servers []Server
	Agents  []Agent

	// secretPaths are the files that were read, and secretVariables are the variables that they refer to.
	secretPaths, secretVariables []string
	// passwords are the values of inputs that the file marks as such.
	passwords []string
	warnings  []string
}

// Server is an upstream MCP server. It is reached by Connect, else by URL, else by Command.
type Server struct {
	Name        string
	Description string
	Tags        []string
	Disabled    bool

	// Command is started with Args in Dir, and speaks over stdio. Its environment is Env and the
	// few variables of the host that give paths, the locale, proxies and certificates.
	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	// URL speaks streamable HTTP, or with SSE the older transport. Headers go with every request.
	URL     string
	Headers map[string]string
	SSE     bool
	// OAuth adjusts [Bridge.Login]. A login is used unless Headers has an Authorization.
	OAuth OAuth

	// Connect returns a new transport of any other kind, such as one to a server in this process.
	Connect func(context.Context) (mcp.Transport, error)

	// Timeout bounds each call. Default: Options.ToolTimeout.
	Timeout time.Duration
	// StartTimeout bounds starting the server and listing its tools. Default: Options.StartTimeout.
	StartTimeout time.Duration
	// IdleTimeout is how long the connection stays open unused. A negative one keeps it open for good,
	// which suits a server with state of its own, such as a browser. Default: Options.IdleTimeout.
	IdleTimeout time.Duration
	// NoRoots keeps the MCP client's roots from the server.
	NoRoots bool
	// Approvals say which of its tools need no question to the user. Default: [ApproveAuto].
	Approvals []ApprovalRule
	// AllowTools, unless it is nil, lists the only tools that may be called. DenyTools overrules
	// it. In their patterns, * is any text and ? is any character. Resources and prompts count as
	// the tools "resources/read" and "prompts/get".
	AllowTools, DenyTools []string

	// unset describes each part of the server's entry that cannot be had, such as a reference with no value.
	unset []string
}

// incomplete returns why the server must not be started, if its entry could not be expanded.
func (s Server) incomplete() error {
	if len(s.unset) == 0 {
		return nil
	}
	return errors.New("its entry uses " + strings.Join(slices.Compact(slices.Clone(s.unset)), "; and "))
}

func (c Config) validate() error {
	for i, s := range c.Servers {
		if err := s.validate(c.Servers[:i]); err != nil {
			return fmt.Errorf("server %q %w", s.Name, err)
		}
	}
	for i, agent := range c.Agents {
		if err := agent.validate(c.Agents[:i], c.Servers); err != nil {
			return fmt.Errorf("agent %q %w", agent.Name, err)
		}
	}
	return nil
}

func (s Server) validate(earlier []Server) error {
	address, err := url.Parse(s.URL)
	badRule := cmp.Or(wildcard.Check(slices.Concat(s.AllowTools, s.DenyTools)...), checkApprovals(s.Approvals))
	switch {
	case s.Name == "":
		return errors.New("needs a name")
	case slices.ContainsFunc(earlier, func(other Server) bool { return other.Name == s.Name }):
		return errors.New("is listed twice")
	case s.Timeout < 0 || s.StartTimeout < 0:
		return errors.New("has a negative timeout")
	case badRule != nil:
		return fmt.Errorf("has a rule for its tools in which %w", badRule)
	case s.Disabled || s.unset != nil || s.Connect != nil || s.Command != "" && s.URL == "":
	case s.URL == "":
		return errors.New(`needs a "command" or a "url"`)
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New(`needs a "url" that starts with http:// or https://`)
	}
	return nil
}

func (a Agent) validate(earlier []Agent, servers []Server) error {
	switch {
	case !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(a.Name):
		return errors.New(`needs a "name" of up to 64 letters, digits, "_", "-" and "."`)
	case slices.ContainsFunc(earlier, func(other Agent) bool { return other.Name == a.Name }):
		return errors.New("is listed twice")
	}
	for _, tag := range a.tags() {
		if !slices.ContainsFunc(servers, func(s Server) bool { return tag.concerns(s.Name) }) {
			known := strings.Join(namesOf(servers, func(s Server) string { return s.Name }), ", ")
			const format = `has a <tool name=%q/> that starts with no server's name; ` +
				`write "server.tool", with one of: %s`
			return fmt.Errorf(format, tag.name, known)
		}
	}
	return nil
}
