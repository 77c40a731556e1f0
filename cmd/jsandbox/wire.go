package main

import (
	"cmp"
	"context"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/mcpserver"
	"github.com/jsandbox/jsandbox/npm"
)

// parts are what a sandbox is given and does not close.
type parts struct {
	npm *npm.Client
	// docker is nil under --backend wasm.
	docker *containers.Backend
}

// openParts does no I/O that could keep a client waiting.
func (c *config) openParts() (parts, error) {
	resident.Confine(cmp.Or(c.sandbox.MemoryBudget, admission.DefaultBudget()))
	var p parts
	var err error
	c.npm.CacheDir = c.sandbox.CacheDir
	c.npm.Logger, c.docker.Logger = c.logger, c.logger
	if p.npm, err = npm.New(c.npm); err != nil {
		return p, err
	}
	if c.sandbox.Route != job.RouteWasm {
		p.docker, err = containers.New(c.docker)
	}
	return p, err
}

func (p parts) close() {
	if p.docker != nil {
		_ = p.docker.Close()
	}
	_ = p.npm.Close()
}

func (c *config) sandboxOptions(p parts) jsandbox.Options {
	options := c.sandbox
	options.Logger, options.Installer = c.logger, p.npm
	if p.docker != nil {
		options.Docker = p.docker
	}
	return options
}

// scriptPermissions are those of `run` and of the tools that do not reach upstream servers.
func (c *config) scriptPermissions() job.Permissions {
	permissions := c.permissions
	if permissions.Net == nil {
		permissions.Net, permissions.OfflineAfterRead = []string{job.Public}, true
	}
	return permissions
}

// openServer returns at once, and compiles the engine in the background.
func (c *config) openServer(ctx context.Context) (_ *mcpserver.Server, closeAll func(), _ error) {
	// It holds nothing that must be closed until a tool uses it.
	upstreams, err := c.openBridge(c.logger)
	if err != nil {
		return nil, nil, err
	}
	p, err := c.openParts()
	if err != nil {
		return nil, nil, err
	}
	traces, flushTraces := c.openTraces(ctx)
	server, err := mcpserver.New(mcpserver.Options{
		Sandbox:     c.sandboxOptions(p),
		Permissions: c.scriptPermissions(),
		FilesDir:    c.filesDir,
		Tools:       c.tools,
		CodeMode:    mcpserver.CodeMode{Bridge: upstreams, Permissions: c.permissions},
		Limits:      c.messages,
		Peers:       c.peers,
		Traces:      traces,
	})
	if err != nil {
		p.close()
		return nil, nil, err
	}
	ctx, stopWarming := context.WithCancel(ctx)
	if c.sandbox.Route != job.RouteDocker {
		go func() {
			if err := server.Sandbox().Warm(ctx); err != nil && ctx.Err() == nil {
				c.logger.Error("the embedded engine did not start", "error", err)
			}
		}()
	}
	go server.Sandbox().Recover()
	return server, func() {
		stopWarming()
		server.Sandbox().Recover() // This waits for the call above.
		if err := server.Close(); err != nil {
			c.logger.Error("the clean-up failed", "error", err)
		}
		if upstreams != nil {
			_ = upstreams.Close()
		}
		p.close()
		flushTraces()
	}, nil
}

// openOwnSandbox is for a command that runs scripts itself. It has no use for a spare container.
func (c *config) openOwnSandbox() (sandbox *jsandbox.Sandbox, closeAll func(), err error) {
	c.docker.WarmFor = -1
	p, err := c.openParts()
	if err != nil {
		return nil, nil, err
	}
	c.hideUpstreamSecrets()
	if sandbox, err = jsandbox.New(c.sandboxOptions(p)); err != nil {
		p.close()
		return nil, nil, err
	}
	return sandbox, func() {
		_ = sandbox.Close()
		p.close()
	}, nil
}
