package engine

import (
	"context"
	"os"
	"time"

	"github.com/docker/docker/api/types/mount"
)

// unseenLife is how long a path is taken not to be shared. The user may share it meanwhile.
const unseenLife = time.Minute

type sighting struct {
	isSame bool
	at     time.Time
}

// Sees reports whether mounting a path of this machine would show that very file or folder. A local socket
// does not prove it: the socket may be forwarded from another machine, an engine in a virtual machine sees
// only the folders that are shared with it, and either side may have a /tmp of its own. There the path would
// be missing, or hold other files.
func (e *Engine) Sees(ctx context.Context, image *Image, owner, hostPath string) bool {
	if known, ok := e.seen.Load(hostPath); ok {
		if last := known.(sighting); last.isSame || time.Since(last.at) < unseenLife {
			return last.isSame
		}
	}
	before, err := os.Stat(hostPath)
	if err != nil {
		return false
	}
	const target = "/jsandbox-probe"
	probe := []mount.Mount{{Type: mount.TypeBind, Source: hostPath, Target: target, ReadOnly: true}}
	var theirs time.Time
	err = e.withStopped(ctx, image, owner, probe, func(id string) error {
		found, err := e.client.ContainerStatPath(ctx, id, target)
		theirs = found.Mtime
		return err
	})
	after, statErr := os.Stat(hostPath)
	isSame := err == nil && statErr == nil && isBetween(theirs, before.ModTime(), after.ModTime())
	if ctx.Err() == nil {
		e.seen.Store(hostPath, sighting{isSame, time.Now()})
	}
	return isSame
}

// isBetween allows for a shared file system that keeps only microseconds, or only seconds.
func isBetween(t, first, last time.Time) bool {
	step := time.Microsecond
	if t.Nanosecond() == 0 {
		step = time.Second
	}
	return !t.Before(first.Truncate(step)) && !t.After(last)
}
