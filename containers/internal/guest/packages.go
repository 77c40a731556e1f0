package guest

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/fileserver"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
)

// Stage implements backend.Instance.
func (c *Container) Stage(ctx context.Context, attempt *backend.Attempt) error {
	if err := c.stage(ctx, attempt); err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

func (c *Container) stage(ctx context.Context, attempt *backend.Attempt) error {
	tree := attempt.Packages
	if tree == nil || tree.Key == c.stagedKey {
		return nil
	}
	install := request{Op: "install", Packages: []packageRecord{}}
	var size int64
	for _, each := range tree.Packages {
		record := packageRecord{Path: each.Path, Key: each.Key, Bin: each.Bin}
		if each.HasInstallScript && !c.config.InstallScripts {
			record.Unbuilt = each.Version
		}
		install.Packages = append(install.Packages, record)
		size += c.sizeOf(each)
	}
	if err := c.makeRoom(ctx, &c.packageBytes, size); err != nil {
		return err
	}
	var missing []deps.Package
	answer, err := c.ask(ctx, install, func(stream *channel.Stream) error {
		var first reply
		if err := channel.ReadMessage(stream, maxReply, &first); err != nil {
			return err
		} else if first.Failure != nil {
			return first.Failure
		}
		missing = pick(tree, first.Missing)
		out := bufio.NewWriterSize(stream, chunkSize)
		for _, each := range missing {
			if err := WritePack(out, each); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		c.config.Keep(missing)
	}
	if c.config.InstallScripts {
		added := pick(tree, answer.Added)
		unbuilt := slices.DeleteFunc(slices.Clone(tree.Packages), func(each deps.Package) bool {
			same := func(other deps.Package) bool { return other.Path == each.Path }
			return !slices.ContainsFunc(added, same) && !slices.ContainsFunc(c.unbuilt, same)
		})
		c.unbuilt = unbuilt
		if err := c.build(ctx, attempt, unbuilt); err != nil {
			return err
		}
		c.unbuilt = nil
	}
	c.stagedKey = tree.Key
	return nil
}

// pick takes each package at most once, whatever the indexes are.
func pick(tree *deps.Tree, indexes []int) []deps.Package {
	var picked []deps.Package
	for _, index := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
		if index >= 0 && index < len(tree.Packages) {
			picked = append(picked, tree.Packages[index])
		}
	}
	return picked
}

func (c *Container) sizeOf(each deps.Package) int64 {
	size, known := c.packageSizes[each.Key]
	if !known {
		_ = fs.WalkDir(os.DirFS(each.Dir), ".", func(_ string, file fs.DirEntry, err error) error {
			if err == nil {
				if info, err := file.Info(); err == nil {
					size += fileserver.Footprint(info.Size())
				}
			}
			return nil
		})
		c.packageSizes[each.Key] = size
	}
	return size
}

// WritePack writes a package's files in the form that the agent reads, from the host or the store.
// The pack ends with a checksum, since a power cut can damage the store.
func WritePack(to io.Writer, each deps.Package) error {
	hash := sha256.New()
	out := io.MultiWriter(to, hash)
	var broken error // by the reader, as against damage in the cache
	files := os.DirFS(each.Dir)
	err := fs.WalkDir(files, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if file.IsDir() {
			broken = channel.WriteMessage(out, packEntry{Type: entryFolder, Path: name})
			return broken
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		content, err := files.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		if broken = channel.WriteMessage(out,
			packEntry{Type: entryFile, Path: name, Mode: packedMode(info.Mode(), runtime.GOOS)}); broken == nil {
			broken = sendContent(out, content, info.Size())
		}
		return broken
	})
	switch {
	case broken != nil:
		return broken
	case err != nil:
		return job.Errorf(job.CodeInstall, "%s@%s is damaged in the cache", each.Name, each.Version).
			WithHint("Run `jsandbox cache prune`, and try again.")
	}
	return channel.WriteMessage(to, packEntry{Type: entryEnd, Checksum: hash.Sum(nil)})
}

// packedMode makes every file executable if the host is Windows, whose disk does not say which ones were.
func packedMode(mode fs.FileMode, system string) uint32 {
	if system == "windows" {
		return 0o755
	}
	return uint32(mode.Perm()) | 0o644
}

const chunkSize = 128 << 10

// sendContent writes data records.
func sendContent(out io.Writer, content io.Reader, size int64) error {
	chunk := make([]byte, min(size+1, chunkSize))
	for {
		n, err := content.Read(chunk)
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = channel.WriteRecord(out, channel.Data, chunk[:n])
		}
		if err != nil {
			return err
		}
	}
}

// build runs install scripts, through npm since it knows their order and their variables.
func (c *Container) build(ctx context.Context, attempt *backend.Attempt, added []deps.Package) error {
	var required, optional string
	for _, each := range added {
		folder := " './" + strings.ReplaceAll(each.Path, "'", `'\''`) + "'"
		if each.HasInstallScript && each.Optional {
			optional += "npm rebuild" + folder + "; "
		} else if each.HasInstallScript {
			required += folder
		}
	}
	if required == "" && optional == "" {
		return nil
	}
	command := optional + "true"
	if required != "" {
		command = optional + "npm rebuild" + required
	}
	var log tail
	quiet := *attempt
	quiet.Stdin, quiet.Stdout, quiet.Stderr = nil, &log, &log
	switch outcome := c.execute(ctx, &quiet, runRequest{Shell: &command, Installs: true}); {
	case outcome.Stopped != nil:
		return outcome.Stopped
	case outcome.ExitCode != 0:
		return job.Errorf(job.CodeInstall, "an install script failed:\n%s", bytes.ToValidUTF8(log, nil))
	}
	return nil
}

// tail keeps the last bytes that are written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-4096):]
	return len(p), nil
}
