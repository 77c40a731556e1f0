package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"
)

// An image may ship modules in the node_modules of its working folder. A script runs in /workspace, whose
// tmpfs hides what the image has there, and from which Node would not find any other folder. So those
// modules are copied into a volume, once for each image, and containers get that as /node_modules. Node
// looks there after the job's own dependencies.
const (
	modulesPath = "/node_modules"
	// modulesMark is written last, so that a copy which was cut short is not taken for a whole one.
	modulesMark = ".jsandbox-complete"
)

// ImageModules returns the volume that holds the modules of an image's working folder, or the empty string
// if it has none. The volume belongs with the store of that name.
func (e *Engine) ImageModules(ctx context.Context, image *Image, owner, store string) (string, error) {
	if image.WorkingDir == "" || image.WorkingDir == "/" {
		return "", nil
	}
	e.copying.Lock()
	defer e.copying.Unlock()
	id := strings.TrimPrefix(image.ID, "sha256:")
	name := store + "-" + id[:min(len(id), 16)]
	has, known := e.hasModules[name]
	if known && has { // Another process may have pruned it.
		_, err := e.client.VolumeInspect(ctx, name)
		known = err == nil
	}
	if !known {
		var err error
		if has, err = e.copyModules(ctx, image, owner, store, name); err != nil {
			return "", failure(ctx, "copy the modules of the image "+image.Name, err)
		}
		e.hasModules[name] = has
	}
	if !has {
		return "", nil
	}
	return name, nil
}

func (e *Engine) copyModules(ctx context.Context, image *Image, owner, store, name string) (has bool, err error) {
	err = e.withStopped(ctx, image, owner, nil, func(source string) error {
		folder := path.Join(image.WorkingDir, "node_modules")
		if has, err = e.holds(ctx, source, folder); !has {
			return err
		}
		labels := map[string]string{Label: "modules of " + store}
		if _, err := e.client.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: labels}); err != nil {
			return err
		}
		return e.withStopped(ctx, image, owner, []mount.Mount{modulesMount(name, false)}, func(target string) error {
			if whole, err := e.holds(ctx, target, path.Join(modulesPath, modulesMark)); whole || err != nil {
				return err
			}
			return e.fillModules(ctx, source, folder, target)
		})
	})
	return has, err
}

// fillModules passes the files through this process, since Podman fills a volume only for a container that starts.
func (e *Engine) fillModules(ctx context.Context, source, folder, target string) error {
	files, _, err := e.client.CopyFromContainer(ctx, source, folder+"/.")
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	err = e.client.CopyToContainer(ctx, target, modulesPath, files, container.CopyToContainerOptions{})
	if err != nil {
		return err
	}
	var mark bytes.Buffer
	archive := tar.NewWriter(&mark)
	_ = archive.WriteHeader(&tar.Header{Name: modulesMark, Mode: 0o444}) // A buffer does not fail.
	_ = archive.Close()
	return e.client.CopyToContainer(ctx, target, modulesPath, &mark, container.CopyToContainerOptions{})
}

func (e *Engine) holds(ctx context.Context, id, name string) (bool, error) {
	_, err := e.client.ContainerStatPath(ctx, id, name)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func modulesMount(name string, readOnly bool) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: name, Target: modulesPath, ReadOnly: readOnly,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true},
	}
}

// removeModules deletes the volumes of images' modules that belong with a store and are not in use.
func (e *Engine) removeModules(ctx context.Context, store string) {
	ours := filters.NewArgs(filters.Arg("label", Label+"=modules of "+store))
	found, _ := e.client.VolumeList(ctx, volume.ListOptions{Filters: ours})
	for _, each := range found.Volumes {
		_ = e.client.VolumeRemove(ctx, each.Name, false)
	}
}

// withStopped lends a container that is never started, through which the engine reads and writes files
// without any code of the image running.
func (e *Engine) withStopped(
	ctx context.Context, image *Image, owner string, mounts []mount.Mount, use func(id string) error,
) error {
	labels := map[string]string{Label: owner}
	config := &container.Config{Image: image.ID, Entrypoint: []string{"never-started"}, Labels: labels}
	id, err := e.create(ctx, config, &container.HostConfig{NetworkMode: "none", Mounts: mounts})
	if err != nil {
		return err
	}
	defer e.remove(id)
	return use(id)
}
