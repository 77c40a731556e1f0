package engine

import (
	"archive/tar"
	"context"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/jsandbox/jsandbox/job"
)

// StorePath is where a container sees the package store.
const StorePath = "/run/jsandbox-store"

func storeMount(volume string, readOnly bool) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: volume, Target: StorePath, ReadOnly: readOnly,
		// Otherwise an image could seed an empty store with packages of its own making.
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: map[string]string{Label: "store"}},
	}
}

// StoreFile is a file on its way into the store.
type StoreFile struct {
	Name string
	// Write gives the content. It is called twice, first only to learn the size, so that none is held in memory.
	Write func(io.Writer) error
}

// Keep writes files into the store's packages folder.
//
// The engine writes them through a container that is never started, so no code of any image runs
// with write access. A reader may meet a file that is not yet whole, and must be able to tell.
func (e *Engine) Keep(ctx context.Context, image *Image, owner, volume string, files []StoreFile) error {
	err := e.withStopped(ctx, image, owner, []mount.Mount{storeMount(volume, false)}, func(id string) error {
		content, sink := io.Pipe()
		defer func() { _ = content.Close() }()
		go func() { sink.CloseWithError(writeStore(sink, files)) }()
		return e.client.CopyToContainer(ctx, id, StorePath, content, container.CopyToContainerOptions{})
	})
	if err != nil {
		return failure(ctx, "write to the package store", err)
	}
	return nil
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func writeStore(sink io.Writer, files []StoreFile) error {
	archive, now := tar.NewWriter(sink), time.Now()
	// A guest can open a package whose key it was told, but cannot list those of other jobs.
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "packages/", Mode: 0o711,
		ModTime: now}); err != nil {
		return err
	}
	for _, file := range files {
		var size byteCounter
		if err := file.Write(&size); err != nil {
			return err
		}
		header := &tar.Header{Name: "packages/" + file.Name, Mode: 0o444, Size: int64(size), ModTime: now}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if err := file.Write(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

// RemoveStore deletes the store's volume, and reports whether there was one.
func (e *Engine) RemoveStore(ctx context.Context, volume string) (bool, error) {
	e.removeModules(ctx, volume)
	switch err := e.client.VolumeRemove(ctx, volume, false); {
	case err == nil:
		return true, nil
	case errdefs.IsNotFound(err):
		return false, nil
	case errdefs.IsConflict(err):
		return false, job.Errorf(job.CodeBusy, "the package store volume %s is in use", volume).
			WithHint("Stop the jsandbox servers that use this Docker engine, and prune again.")
	default:
		return false, failure(ctx, "remove the volume "+volume, err)
	}
}
