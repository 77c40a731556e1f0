package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

const (
	groupCodeMode       = "Code mode"
	defaultBridgeListen = "127.0.0.1:3000"
)

type codeModeConfig struct {
	serversFile string
	always      bool
	options     bridge.Options
}

func (c *config) codeModeSettings() []setting {
	m := &c.codeMode
	return []setting{
		{flag: "servers", variables: []string{"SERVERS_CONFIG"},
			usage:   "File of upstream MCP servers (default ~/.meta-mcp/servers.json, if it exists)",
			example: "servers.json", parse: hostPath(&m.serversFile)},
		{flag: "code-mode", usage: "Offer the tools of code mode even without a servers file", example: "true",
			parse: boolean(&m.always)},
		{flag: "tool-timeout", variables: []string{"MCP_DEFAULT_TIMEOUT"},
			usage:   "Time limit of an upstream call (default 60s)",
			example: "60s", parse: duration(&m.options.ToolTimeout, time.Millisecond)},
		{flag: "upstream-start-timeout", usage: "Time for a server to start and list its tools (default 25s)",
			example: "25s", parse: duration(&m.options.StartTimeout, time.Second)},
		{flag: "upstream-idle-timeout", usage: "Idle time after which a server is stopped, or never (default 5m)",
			example: "5m",
			parse:   orWord(duration(&m.options.IdleTimeout, time.Second), &m.options.IdleTimeout, "never", -1)},
		{flag: "approve",
			usage:   "Calls made without asking: auto, always, read-only or never, or SERVER[.TOOL]=one of them",
			example: "read-only,*.create_*=always", parse: into(kindList, &m.options.Approvals, parseApprovals)},
		{flag: "max-tool-calls", usage: "Upstream calls in one run (default 1000)", example: "1000",
			parse: count(&m.options.MaxCalls)},
		{flag: "max-parallel-calls", usage: "Those that run at once; the others wait (default 32)", example: "32",
			parse: count(&m.options.MaxConcurrentCalls)},
		{flag: "max-tool-result", usage: "Size of one message from a server (default 16m)", example: "16m",
			parse: size(&m.options.MaxResult, 1<<10)},
	}
}

// parseApprovals reads entries such as "always", "github=read-only" and "github.create_*=always".
func parseApprovals(text string) (rules []bridge.ApprovalRule, _ error) {
	for _, entry := range splitList(text) {
		pattern, word, hasPattern := strings.Cut(entry, "=")
		if !hasPattern {
			pattern, word = "*", entry
		}
		rule := bridge.ApprovalRule{Pattern: strings.TrimSpace(pattern)}
		words := choice(&rule.Approval, "auto", "always", "read-only", "never")
		if err := cmp.Or(words.set(given{text: strings.TrimSpace(word)}), wildcard.Check(rule.Pattern)); err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// serversFile returns the file that was set, or else the default file if it exists, or else "".
func (c *config) serversFile() string {
	if c.codeMode.serversFile != "" {
		return c.codeMode.serversFile
	}
	if home := configfile.Home(); home != "" {
		path := filepath.Join(home, ".meta-mcp", "servers.json")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// openBridge returns nil when code mode is off. It starts no server.
func (c *config) openBridge(logger *slog.Logger) (*bridge.Bridge, error) {
	var servers bridge.Config
	if path := c.serversFile(); path != "" {
		var err error
		if servers, err = bridge.LoadConfig(path); err != nil {
			return nil, err
		}
	} else if !c.codeMode.always {
		return nil, nil
	}
	options := c.codeMode.options
	options.Logger = logger
	return bridge.New(servers, options)
}

func (c *config) requireBridge() (*bridge.Bridge, error) {
	upstreams, err := c.openBridge(c.logger)
	if upstreams == nil && err == nil {
		err = job.Errorf(job.CodeInvalidInput,
			"there is no servers file").WithHint("Name one with --servers or SERVERS_CONFIG.")
	}
	return upstreams, err
}

// hideUpstreamSecrets is for a command that does not use the servers file, and so does not fail for a mistake in it.
func (c *config) hideUpstreamSecrets() {
	if path := c.serversFile(); path != "" {
		c.sandbox.SecretPaths = append(c.sandbox.SecretPaths, path)
	}
	if upstreams, _ := c.openBridge(nil); upstreams != nil {
		paths, variables := upstreams.Secrets()
		c.sandbox.SecretPaths = append(c.sandbox.SecretPaths, paths...)
		c.sandbox.SecretVariables = append(c.sandbox.SecretVariables, variables...)
		_ = upstreams.Close()
	}
}

func oneServer(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return job.Errorf(job.CodeInvalidInput, "%s takes the name of one server from the servers file", cmd.Name())
	}
	return nil
}

func newWrappersCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:         "wrappers SERVER",
		Short:       "Print a typed TypeScript module for an upstream MCP server",
		Example:     "  jsandbox wrappers --servers servers.json github > github.ts",
		Args:        oneServer,
		Annotations: map[string]string{helpGroups: groupCodeMode},
		RunE:        c.action(printWrappers),
	}
}

func printWrappers(c *config, cmd *cobra.Command, args []string) error {
	upstreams, err := c.requireBridge()
	if err != nil {
		return err
	}
	defer upstreams.Close()
	module, err := upstreams.Wrappers(cmd.Context(), args[0])
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), module)
	}
	return err
}

func newBridgeCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:   "bridge",
		Short: "Serve the upstream tools at POST /call, behind a token",
		Long: "Serves the upstream tools at POST /call, on --listen (default " + defaultBridgeListen +
			").\nWithout --token it makes one up, and prints it.",
		Example:     "  SANDBOX_TOKEN=$(openssl rand -hex 32) jsandbox bridge --servers servers.json",
		Args:        noArguments,
		Annotations: map[string]string{helpGroups: groupCodeMode},
		RunE:        c.action(serveBridge),
	}
}

func serveBridge(c *config, cmd *cobra.Command, _ []string) error {
	upstreams, err := c.requireBridge()
	if err != nil {
		return err
	}
	defer upstreams.Close()
	address := cmp.Or(c.listen, defaultBridgeListen)
	if _, err := c.checkListen(address); err != nil {
		return err
	}
	server, err := upstreams.Listen(bridge.HTTPOptions{Address: address, Token: c.token})
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	fmt.Fprintln(cmd.OutOrStdout(), "url:", server.URL())
	if c.token == "" {
		fmt.Fprintln(cmd.OutOrStdout(), "token:", server.Token())
	}
	<-cmd.Context().Done()
	return server.Close()
}

// checkUpstreams starts every server, and reports what is wrong with it or with its entry.
func (c *config) checkUpstreams(ctx context.Context, r *report) {
	upstreams, err := c.openBridge(nil) // The report has the warnings.
	if err != nil {
		r.add(gradeFail, "servers", "%v", err)
	}
	if upstreams == nil {
		return
	}
	defer upstreams.Close()
	for _, warning := range upstreams.Warnings() {
		r.add(gradeWarn, "servers", "%s", warning)
	}
	servers := upstreams.Servers()
	checks, failures := make([]bridge.Check, len(servers)), make([]error, len(servers))
	var checking sync.WaitGroup
	for i, server := range servers {
		checking.Go(func() { checks[i], failures[i] = upstreams.Check(ctx, server.Name) })
	}
	checking.Wait()
	for i, server := range servers {
		if failures[i] != nil {
			r.add(gradeWarn, "servers", "%v", failures[i])
			continue
		}
		r.add(gradeOK, "servers", "%s has %d tools", server.Name, checks[i].Tools)
		for _, pattern := range checks[i].UnusedPatterns {
			r.add(gradeWarn, "servers", "%s has a rule for %q, which matches none of its tools", server.Name, pattern)
		}
	}
}
