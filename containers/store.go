package containers

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/guest"
	"github.com/jsandbox/jsandbox/internal/deps"
)

const storeTimeout = 5 * time.Minute

// store fills the package volume. No job waits for it: a package that it lacks goes to the
// container over the channel, and is stored meanwhile for the next.
type store struct {
	driver *driver
	// writing lets one batch be written at a time, since each needs a container.
	writing sync.Mutex
	// queued holds the keys of the packages that are on their way.
	queued sync.Map
}

func (s *store) keep(docker *engine.Engine, image *engine.Image, packages []deps.Package) {
	var batch []deps.Package
	for _, each := range packages {
		if _, queued := s.queued.LoadOrStore(each.Key, nil); !queued {
			batch = append(batch, each)
		}
	}
	if len(batch) == 0 {
		return
	}
	d := s.driver
	d.background(func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		defer func() {
			for _, each := range batch {
				s.queued.Delete(each.Key)
			}
		}()
		if d.life.Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(d.life, storeTimeout)
		defer cancel()
		var files []engine.StoreFile
		for _, each := range batch {
			write := func(out io.Writer) error { return guest.WritePack(out, each) }
			files = append(files, engine.StoreFile{Name: each.Key, Write: write})
		}
		err := docker.Keep(ctx, image, d.owner, d.options.StoreVolume, files)
		if err != nil && d.life.Err() == nil {
			d.options.Logger.Warn("packages were not added to the store volume", "volume", d.options.StoreVolume,
				"error", err)
		}
	})
}
