package fileserver

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Begin lets the agent read and change files until the Call ends.
func (s *Server) Begin(files *workspace.FS, limits job.Limits) *Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.call = &Call{server: s, files: files, limits: limits}
	return s.call
}

// claim makes an empty file or folder at once, so that only one of several jobs gets a name.
func (s *Server) claim(call *Call, name string, folder bool) reply {
	call.mu.Lock()
	defer call.mu.Unlock()
	var err error
	if folder {
		err = call.files.Mkdir(name, 0o755)
	} else {
		err = closeAfter(call.files.Open(name, workspace.WriteOnly|workspace.Create|workspace.Exclusive, 0o644))
	}
	if err != nil {
		return reply{Failure: FailureOf(err)}
	}
	call.changed = true
	info, err := call.files.Lstat(name)
	if err != nil {
		return reply{Failure: FailureOf(err)}
	}
	return reply{Entries: []*entry{s.entryOf(name, info)}}
}

func closeAfter(file *workspace.File, err error) error {
	if err != nil {
		return err
	}
	return file.Close()
}

// save applies all of a list of changes, or none. It refuses a list that would pass the limits before
// the agent sends it, and applies nothing until the whole list has arrived. If a step fails even so, it
// takes back the call's changes.
func (s *Server) save(call *Call, asked request, in io.Reader, out *bufio.Writer) error {
	refusal := call.admit(asked)
	if err := errors.Join(channel.WriteMessage(out, reply{Failure: FailureOf(refusal)}), out.Flush()); err != nil {
		return err
	}
	if refusal != nil {
		return nil
	}
	var steps spool
	defer steps.close()
	if err := s.receive(in, &steps, call.limits.Disk+layout.MostBytes); err != nil {
		return err
	}
	return channel.WriteMessage(out, call.apply(&steps))
}

func (c *Call) admit(asked request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch bytes, files := c.files.Free(); {
	case asked.Bytes > bytes:
		c.refusal = workspace.DiskLimitError(c.limits)
	case asked.Files > files:
		c.refusal = workspace.FileLimitError(c.limits)
	default:
		return nil
	}
	return c.refusal
}

// receive checks a list of changes and copies it to the spool.
func (s *Server) receive(in io.Reader, to io.Writer, mostBytes int64) error {
	records := &recordReader{from: in}
	for range 8 * layout.MostFiles {
		var step change
		if err := records.nextMessage(&step); err != nil {
			return err
		}
		if step.Type == "" {
			return channel.WriteMessage(to, step)
		}
		hasOldName := step.Type == "rename" || step.Type == "link"
		if !s.covers(step.Path, false) || hasOldName && !s.covers(step.From, false) {
			return channel.Violation("a change to %.200q", step.Path)
		}
		if err := channel.WriteMessage(to, step); err != nil {
			return err
		}
		size, err := io.Copy(recordWriter{to}, io.LimitReader(records, mostBytes+1))
		if mostBytes -= size + int64(len(step.Path)+len(step.From)); mostBytes < 0 {
			return channel.Violation("more changed bytes than a container holds")
		}
		if err != nil {
			return err
		}
	}
	return channel.Violation("more changes than a container has files")
}

func (c *Call) apply(steps *spool) reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	content, err := steps.reader()
	if err != nil {
		c.refusal = job.Errorf(job.CodeInternal, "the job's changes to its files could not be stored: %v", err)
		return reply{Failure: FailureOf(c.refusal)}
	}
	if known, ok := errors.AsType[*job.Error](c.refusal); ok && known.Code == job.CodeLimit {
		c.refusal = nil // The guest has made room since.
	}
	c.changed = true
	records, versions := &recordReader{from: content}, []string{}
	for {
		var step change
		if err = records.nextMessage(&step); err == nil && step.Type == "" {
			return reply{Versions: versions}
		}
		var version string
		if err == nil {
			version, err = applyStep(c.files, step, records)
		}
		// The workspace makes no link that leads out. A script is told so when it asks, but another program
		// cannot be, and all else that it did would be lost with the link.
		if _, isRefusal := errors.AsType[*job.Error](err); isRefusal && step.Type == "symlink" && !isLimit(err) {
			c.refusal,
				err = notSaved(step.Path, err).WithHint("All else was saved. The link is only in the container."), nil
		}
		if err != nil {
			c.refusal = c.revert(noneSaved(step.Path, err))
			return reply{Failure: FailureOf(c.refusal), Reverted: true}
		}
		versions = append(versions, version)
	}
}

func isLimit(err error) bool {
	known, ok := errors.AsType[*job.Error](err)
	return ok && known.Code == job.CodeLimit || hasCode(err, "ENOSPC")
}

func notSaved(name string, err error) *job.Error {
	failed := job.Errorf(job.CodeInvalidInput, "%s could not be saved: %v", name, err)
	if known, ok := errors.AsType[*job.Error](err); ok {
		failed = job.Errorf(known.Code, "%s could not be saved: %s", name, known.Message).WithHint(known.Hint)
	} else if errors.Is(err, fs.ErrPermission) {
		failed.Code = job.CodePermission
	} else if isLimit(err) {
		failed.Code = job.CodeLimit
	}
	return failed
}

const noneWasSaved = ". None of this call's changes to files was saved."

func noneSaved(name string, err error) *job.Error {
	failed := notSaved(name, err)
	failed.Message = strings.TrimSuffix(failed.Message, ".") + noneWasSaved
	return failed
}

// partlySaved is the error of changes that could not be taken back. cause may be nil.
func partlySaved(cause error) *job.Error {
	const partly = "Only some of this call's changes to files were saved, and they could not be taken back."
	known, ok := errors.AsType[*job.Error](cause)
	if !ok {
		return job.Errorf(job.CodeInternal, partly)
	}
	message := fmt.Sprintf("%s. %s", strings.TrimSuffix(known.Message, noneWasSaved), partly)
	return job.Errorf(known.Code, "%s", message).WithHint(known.Hint)
}
