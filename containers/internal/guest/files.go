package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/fileserver"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// saveTimeout stands in for the call's deadline, which may have passed: what a script wrote before a
// timeout is kept.
const saveTimeout = time.Minute

// Use gives the container the workspace of the job or session that has acquired it.
func (c *Container) Use(files *workspace.Workspace) { c.workspace = files }

// serveFiles opens the stream on which the agent asks for files. The container cannot work without it.
func (c *Container) serveFiles() {
	c.files = fileserver.New(c.config.Layout, fileserver.Hooks{
		MakeRoom: func(bytes int64) error {
			ctx, cancel := context.WithTimeout(context.Background(), greetTimeout)
			defer cancel()
			return c.makeRoom(ctx, &c.fileBytes, bytes)
		},
		View: func(probe func()) (*workspace.FS, error) {
			reader := c.reader.Load()
			if reader == nil {
				return nil, channel.Violation("a request for files before the first call")
			}
			run := workspace.Run{BeforeUserRead: reader.userRead}
			if probe != nil && reader.guards {
				run.BeforeUserRead = func(string) { probe() }
			}
			return reader.workspace.Begin(run)
		},
		OpenMount: func(guestPath string) error {
			reader := c.reader.Load()
			if reader == nil || c.config.Gate == nil {
				return nil
			}
			return c.config.Gate.Open(func() { reader.userRead(guestPath) })
		},
	})
	stream := c.channel.Open()
	_ = channel.WriteMessage(stream, request{Op: "files"}) // If this fails, so does the first read.
	go func() { c.channel.Fail(c.files.Serve(stream)) }()
}

// reader is on whose account the container reads the user's files.
type reader struct {
	workspace *workspace.Workspace
	userRead  func(guestPath string)
	guards    bool
}

// adopt makes an attempt the reader from now on.
func (c *Container) adopt(attempt *backend.Attempt) error {
	if c.workspace == nil {
		return nil
	}
	if err := c.checkMounts(); err != nil {
		return err
	}
	c.reader.Store(&reader{c.workspace, attempt.UserRead, attempt.GuardsReads})
	return nil
}

// checkMounts ends a container in which a path can be read that has become a secret since it was
// mounted. A mount cannot be changed afterwards.
func (c *Container) checkMounts() error {
	exposed := c.config.Layout.Exposed(c.workspace.Mounts(), func() bool { return c.config.Gate.Seal() })
	if exposed == "" {
		return nil
	}
	_ = c.Close()
	return job.Errorf(job.CodePermission,
		"the sandbox was stopped, since %s has become private to the host and its container has that mounted", exposed)
}

// withFiles runs work between bringing the container's files up to date and saving its changes. It
// returns why one of the two failed.
func (c *Container) withFiles(ctx context.Context, files *workspace.FS, begin beginRequest, work func()) *job.Error {
	call := c.files.Begin(files, c.config.Limits)
	begin.Op, begin.Provided, begin.Seeds = "begin", list(begin.Provided), []string{}
	if !c.seeded {
		begin.Seeds = list(c.config.Layout.Seeded)
	}
	_, beginErr := c.ask(ctx, begin, nil)
	if beginErr == nil {
		c.seeded = true
		work()
	}
	refusal := c.save(ctx, call)
	if err := cmp.Or(beginErr, refusal); err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

// save has the agent send the guest's changes. If they do not all arrive, none stays.
func (c *Container) save(ctx context.Context, call *fileserver.Call) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	_, err := c.ask(ctx, request{Op: "end"}, nil)
	declined, isDeclined := errors.AsType[*failure](err)
	if err != nil && !isDeclined {
		c.channel.Fail(channel.Violation("its list of changed files broke off (%v)", err))
		<-c.files.Done()
	}
	reverted, refusal := call.End(err == nil)
	if reverted && !c.Lost() {
		if _, err := c.ask(ctx, request{Op: "forget"}, nil); err != nil {
			c.channel.Fail(channel.Violation("it kept changes that were taken back (%v)", err))
		}
	}
	if refusal == nil && isDeclined {
		return job.Errorf(job.CodeInvalidInput, "this call's changes to files were not saved: %.500s", declined.Message)
	}
	return cmp.Or(refusal, err)
}

// Sync implements backend.Resident.
func (c *Container) Sync(ctx context.Context, files *workspace.FS) error {
	if err := c.withFiles(ctx, files, beginRequest{Final: true}, func() {}); err != nil {
		return err
	}
	return nil
}

// providedFiles lists the files that the host has made for a script's run.
func providedFiles(files *workspace.FS) []string {
	paths := []string{files.ScriptPath(), workspace.PackageJSONPath}
	return slices.DeleteFunc(paths, func(name string) bool { return !files.Provided(name) })
}
