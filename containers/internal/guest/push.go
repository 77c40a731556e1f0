package guest

import (
	"bufio"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

const (
	logPath   = workspace.Dir + "/output.log"
	chunkSize = 128 << 10
)

// mirror is what the host knows of the container's copy of the workspace.
type mirror struct {
	// roots are kept alike on both sides, but for the excluded paths.
	roots, excluded []string
	known           map[string]copied
	// seeded reports that /tmp and HOME, which only move in with a session, have been sent.
	seeded bool
}

// copied is the state in which both sides last agreed on a path.
type copied struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
	// digest is of a file's content or a link's target. Saving a file changes its time but not this.
	digest [sha256.Size]byte
}

func newMirror(plan layout.Layout) mirror {
	m := mirror{
		roots:    append([]string{workspace.Dir}, plan.Copied...),
		excluded: []string{workspace.ScriptPath, workspace.PackageJSONPath, workspace.ModulesPath, logPath},
		known:    map[string]copied{},
	}
	for _, bind := range plan.Binds {
		m.excluded = append(m.excluded, bind.Target)
	}
	return m
}

// listing holds paths in the order of a walk: each folder before its content.
type listing struct {
	paths []string
	info  map[string]workspace.Info
	bytes int64
}

func (l *listing) add(name string, info workspace.Info) {
	if _, listed := l.info[name]; !listed {
		l.paths, l.info[name] = append(l.paths, name), info
		l.bytes += footprint(info.Size)
	}
}

// footprint is the memory that a file takes in a container, with its inode.
func footprint(size int64) int64 { return (size+4095)&^4095 + 1024 }

// walk leaves out what the guest may not see, and what has vanished meanwhile.
func (m *mirror) walk(ctx context.Context, files *workspace.FS, name string, into *listing) error {
	if slices.Contains(m.excluded, name) {
		return nil
	}
	info, err := files.Lstat(name)
	if err != nil || info.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return ctx.Err()
	}
	if into.add(name, info); into.bytes > layout.MostBytes || len(into.paths) > layout.MostFiles {
		return layout.TooLarge("The sandbox's files")
	}
	if info.IsDir() {
		children, _ := files.ReadDir(name)
		for _, child := range children {
			if err := m.walk(ctx, files, path.Join(name, child.Name), into); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// push brings the container up to date. A script's own two files are always sent, since the last
// guest may have changed them.
func (c *Container) push(ctx context.Context, files *workspace.FS, withScript bool) error {
	m := &c.mirror
	now := listing{info: map[string]workspace.Info{}}
	for _, root := range m.roots {
		if err := m.walk(ctx, files, root, &now); err != nil {
			return err
		}
	}
	mirrored := len(now.paths)
	if !m.seeded {
		for _, root := range c.config.Layout.Seeded {
			if err := m.walk(ctx, files, root, &now); err != nil {
				return err
			}
		}
	}
	if withScript || !m.seeded {
		for _, name := range []string{workspace.ScriptPath, workspace.PackageJSONPath} {
			if info, err := files.Lstat(name); err == nil {
				now.add(name, info)
			}
		}
	}
	if err := c.makeRoom(ctx, now.bytes); err != nil {
		return err
	}

	next := make(map[string]copied, mirrored)
	_, err := c.ask(ctx, request{Op: "put"}, func(stream *channel.Stream) error {
		out := bufio.NewWriterSize(stream, chunkSize)
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(m.known))) {
			if _, present := now.info[name]; !present {
				_ = channel.WriteMessage(out, entry{Type: entryGone, Path: name}) // out keeps its error
			}
		}
		for i, name := range now.paths {
			state, sent, err := m.send(out, files, name, now.info[name])
			if err != nil {
				return err
			}
			if sent && i < mirrored {
				next[name] = state
			}
		}
		_ = channel.WriteMessage(out, entry{Type: entryEnd})
		return out.Flush()
	})
	if err == nil {
		m.known, m.seeded = next, true
	}
	return err
}

// send writes a path's entry, unless the container has that already, and reports whether it will.
func (m *mirror) send(out io.Writer, files *workspace.FS, name string, info workspace.Info) (copied, bool, error) {
	was, known := m.known[name]
	state := copied{mode: info.Mode, size: info.Size, modified: info.ModTime}
	described := entry{Path: name, Mode: uint32(info.Mode.Perm()), Mtime: info.ModTime.UnixMilli()}
	alike := known && was.mode.Type() == info.Mode.Type()
	switch {
	case info.IsDir():
		described.Type = entryFolder
	case info.Mode.Type() == fs.ModeSymlink:
		described.Type = entryLink
		described.Target, _ = files.Readlink(name)
		state.digest = sha256.Sum256([]byte(described.Target))
	case alike && was.size == info.Size && was.modified.Equal(info.ModTime):
		return was, true, nil
	default:
		file, err := files.Open(name, workspace.ReadOnly, 0)
		if err != nil {
			return was, known, nil
		}
		defer func() { _ = file.Close() }()
		content := func() io.Reader { return io.NewSectionReader(file, 0, info.Size) }
		if alike && was.size == info.Size {
			if state.digest, _ = sendContent(io.Discard, content(), info.Size); state.digest == was.digest {
				return state, true, nil
			}
		}
		described.Type = entryFile
		if err = channel.WriteMessage(out, described); err == nil {
			state.digest, err = sendContent(out, content(), info.Size)
		}
		return state, true, fileError(name, "read", err)
	}
	if alike && was.digest == state.digest {
		return state, true, nil
	}
	return state, true, channel.WriteMessage(out, described)
}

// sendContent writes data records, and returns the digest of their content.
func sendContent(out io.Writer, content io.Reader, size int64) (digest [sha256.Size]byte, err error) {
	hash, chunk := sha256.New(), make([]byte, min(size+1, chunkSize))
	for err == nil {
		var n int
		if n, err = content.Read(chunk); n > 0 {
			hash.Write(chunk[:n])
			if err := channel.WriteRecord(out, channel.Data, chunk[:n]); err != nil {
				return digest, err
			}
		}
	}
	if err == io.EOF {
		err = nil
	}
	return [sha256.Size]byte(hash.Sum(nil)), err
}
