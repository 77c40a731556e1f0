package guest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// pullTimeout stands in for the call's deadline, which may have passed: what a script wrote
	// before a timeout is kept.
	pullTimeout = 30 * time.Second
	maxEntry    = 64 << 10
)

// Sync implements backend.Container.
func (c *Container) Sync(ctx context.Context, files *workspace.FS) error {
	err := c.push(ctx, files, false)
	if err == nil {
		err = c.pull(ctx, files)
	}
	if err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

// pull writes the guest's changes into files. Where that refuses one it goes on with the rest, and
// returns the first refusal.
func (c *Container) pull(ctx context.Context, files *workspace.FS) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pullTimeout)
	defer cancel()
	var refusal error
	_, err := c.ask(ctx, request{Op: "collect"}, func(stream *channel.Stream) (err error) {
		refusal, err = c.mirror.receive(stream, files)
		return err
	})
	if _, refused := errors.AsType[*failure](err); err != nil && !refused {
		c.channel.Fail(channel.Violation("its list of changed files broke off (%v)", err))
	}
	return cmp.Or(err, refusal)
}

func (m *mirror) receive(stream io.Reader, files *workspace.FS) (refusal, err error) {
	records := &recordReader{from: stream}
	for range 4 * layout.MostFiles {
		var change entry
		if err := records.nextMessage(&change); err != nil || change.Type == entryEnd {
			return refusal, err
		}
		if !m.covers(change.Path) {
			return nil, channel.Violation("a change to %.200q", change.Path)
		}
		err := m.apply(change, records, files)
		if errors.Is(err, channel.ErrProtocol) {
			return nil, err
		}
		refusal = cmp.Or(refusal, fileError(change.Path, "saved", err))
	}
	return nil, channel.Violation("more changes than a container has files")
}

func (m *mirror) covers(name string) bool {
	within := func(folder string) bool { return layout.Within(name, folder) }
	return name == path.Clean(name) && slices.ContainsFunc(m.roots, within) && !slices.ContainsFunc(m.excluded, within)
}

func (m *mirror) apply(change entry, content io.Reader, files *workspace.FS) error {
	name, perm := change.Path, fs.FileMode(change.Mode).Perm()
	// Whatever is not known is sent again by the next push, which undoes a change that fails here.
	delete(m.known, name)
	var state copied
	switch change.Type {
	case entryDropped:
		return nil
	case entryGone:
		if err := files.RemoveAll(name); !hasCode(err, "EBUSY") { // ./files is emptied, but stays
			return err
		}
		return nil
	case entryFolder:
		state.mode = fs.ModeDir
	case entryLink:
		state.mode, state.digest = fs.ModeSymlink, sha256.Sum256([]byte(change.Target))
	case entryFile:
	default:
		return channel.Violation("a change of type %.20q", change.Type)
	}

	was, err := files.Lstat(name)
	if err == nil && (was.Mode.Type() != state.mode || change.Type == entryLink) {
		if err := files.RemoveAll(name); err != nil {
			return err
		}
	}
	switch change.Type {
	case entryFolder:
		err = files.MkdirAll(name, perm|0o700)
	case entryLink:
		err = files.Symlink(change.Target, name)
	default:
		if err == nil && was.Mode.IsRegular() && was.Mode.Perm() != perm|0o600 {
			_ = files.Chmod(name, perm|0o600) // at worst the write below fails, and says why
		}
		state.size, state.digest, err = save(files, name, perm|0o600, content)
	}
	if err == nil {
		m.known[name] = state
	}
	return err
}

func save(files *workspace.FS, name string, perm fs.FileMode, content io.Reader) (size int64, digest [sha256.Size]byte, err error) {
	file, err := files.Open(name, workspace.WriteOnly|workspace.Create|workspace.Truncate, perm)
	if err != nil {
		return 0, digest, err
	}
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(file, hash), content)
	if _, refused := errors.AsType[*job.Error](err); err != nil && !refused && !hasCode(err, "") {
		return 0, digest, err // left open, so that a commit of a run that was cut short drops it
	}
	return size, [sha256.Size]byte(hash.Sum(nil)), cmp.Or(err, file.Close())
}

// hasCode reports an error of the workspace with this code, or with any if code is empty.
func hasCode(err error, code string) bool {
	failed, ok := errors.AsType[*workspace.Error](err)
	return ok && (code == "" || failed.Code == code)
}

// fileError words an error of the workspace, and leaves others as they are.
func fileError(name, participle string, err error) error {
	code := job.CodeInvalidInput
	switch {
	case !hasCode(err, ""):
		return err
	case errors.Is(err, fs.ErrPermission):
		code = job.CodePermission
	case hasCode(err, "ENOSPC"):
		code = job.CodeLimit
	}
	return job.Errorf(code, "%s could not be %s: %v", name, participle, err)
}

// recordReader reads messages, and as an io.Reader the data records between two of them.
type recordReader struct {
	from io.Reader
	// kind and left describe the record in hand. There is none while kind is zero.
	kind channel.Kind
	left int64
	err  error
}

func (r *recordReader) Read(p []byte) (n int, err error) {
	for r.err == nil && (r.kind == 0 || r.kind == channel.Data && r.left == 0) {
		r.kind, r.left, r.err = channel.ReadHeader(r.from)
	}
	if r.err == nil && r.kind != channel.Data {
		return 0, io.EOF
	}
	if r.err == nil {
		n, r.err = r.from.Read(p[:min(int64(len(p)), r.left)])
		r.left -= int64(n)
	}
	if r.err == io.EOF {
		r.err = io.ErrUnexpectedEOF
	}
	return n, r.err
}

// nextMessage first skips any data that was not read.
func (r *recordReader) nextMessage(message any) error {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	if r.kind != channel.Message {
		return channel.Violation("a record of kind %d among files", r.kind)
	}
	r.kind = 0
	return channel.DecodeBody(r.from, r.left, maxEntry, message)
}
