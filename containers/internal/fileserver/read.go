package fileserver

import (
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

// nameFootprint is the memory that a name takes in a container: the kernel's inode and the agent's record.
const nameFootprint = 2 << 10

// Footprint is the memory that a file takes in a container.
func Footprint(size int64) int64 { return (size+4095)&^4095 + nameFootprint }

// describe returns nil for what the guest may not see, and for sockets and devices.
func (s *Server) describe(files *workspace.FS, name string) *entry {
	info, err := files.Lstat(name)
	if err != nil || typeOf(info.Mode) == "" {
		return nil
	}
	described := s.entryOf(name, info)
	if described.Type == "link" {
		if described.Target, err = files.Readlink(name); err != nil {
			return nil
		}
	}
	s.note(info.Ino, nameFootprint)
	return described
}

func (s *Server) entryOf(name string, info workspace.Info) *entry {
	mode := info.Mode.Perm()
	if info.IsDir() && s.layout.IsReadOnly(name) {
		mode &^= 0o222 // A program is then refused at once, as it would be by a read-only mount.
	}
	described := &entry{
		Name: path.Base(name), Type: typeOf(info.Mode), Mode: uint32(mode), Size: info.Size,
		Mtime: float64(info.ModTime.UnixMicro()) / 1e3, Version: versionOf(info),
	}
	if !info.IsDir() {
		described.Linked = max(info.Links-1, 0)
	}
	return described
}

// note counts what a file takes in the container. It counts each file once, however often the agent asks.
func (s *Server) note(ino uint64, footprint int64) {
	before, known := s.sent[ino]
	if footprint > before && (known || len(s.sent) < 2*layout.MostFiles) {
		s.sent[ino] = footprint
		s.sentBytes += footprint - before
	}
}

// reply first makes room in the container for what it describes.
func (s *Server) reply(out io.Writer, answer reply) error {
	if err := s.hooks.MakeRoom(min(s.sentBytes, layout.MostBytes+2*layout.MostFiles*Footprint(1))); err != nil {
		return err
	}
	return channel.WriteMessage(out, answer)
}

func (s *Server) stat(files *workspace.FS, paths []string, out io.Writer) error {
	entries := make([]*entry, len(paths))
	for i, name := range paths {
		entries[i] = s.describe(files, name)
	}
	return s.reply(out, reply{Entries: entries})
}

func (s *Server) list(files *workspace.FS, folder string, out io.Writer) error {
	children, err := files.ReadDir(folder)
	for part := range slices.Chunk(children, entriesPerReply) {
		var entries []*entry
		for _, child := range part {
			if name := path.Join(folder, child.Name); s.covers(name, true) {
				if described := s.describe(files, name); described != nil {
					entries = append(entries, described)
				}
			}
		}
		if err := s.reply(out, reply{Entries: entries, More: true}); err != nil {
			return err
		}
	}
	return channel.WriteMessage(out, reply{Failure: FailureOf(err)})
}

// mayList reports a small folder whose listing would cost the job nothing.
func (s *Server) mayList(folder string, most int) bool {
	costs := false
	files, err := s.hooks.View(func() { costs = true })
	if err != nil {
		return false
	}
	defer files.Discard()
	children, err := files.ReadDir(folder)
	// The target of a link is the user's data too.
	isLink := func(child workspace.Entry) bool { return child.Type == fs.ModeSymlink }
	return err == nil && !costs && len(children) <= most && !slices.ContainsFunc(children, isLink)
}

// read sends a file's description, its content, and then whether that was all of it.
func (s *Server) read(files *workspace.FS, name string, out io.Writer) error {
	file, err := files.Open(name, workspace.ReadOnly|workspace.NoFollow, 0)
	if err != nil {
		return channel.WriteMessage(out, reply{Failure: FailureOf(err)})
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return channel.WriteMessage(out, reply{Failure: FailureOf(err)})
	}
	s.note(info.Ino, Footprint(info.Size))
	if err := s.reply(out, reply{Entries: []*entry{s.entryOf(name, info)}}); err != nil {
		return err
	}
	chunk := make([]byte, min(info.Size, chunkSize))
	for sent := int64(0); sent < info.Size; {
		n, err := file.ReadAt(chunk[:min(info.Size-sent, chunkSize)], sent)
		if n == 0 {
			failure := FailureOf(err)
			if err == io.EOF {
				failure = &Failure{Message: "ESTALE: the file was cut short while it was read", Code: "ESTALE"}
			}
			return channel.WriteMessage(out, reply{Failure: failure})
		}
		if err := channel.WriteRecord(out, channel.Data, chunk[:n]); err != nil {
			return err
		}
		sent += int64(n)
	}
	return channel.WriteMessage(out, reply{})
}
