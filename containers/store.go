package containers

import (
	"bytes"
	"context"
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
	// writing lets one batch be written at a time, so that one pack at a time is in memory.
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
		err := docker.Keep(ctx, image, d.owner, d.options.StoreVolume, func(add func(string, []byte) error) error {
			var pack bytes.Buffer
			for _, each := range batch {
				pack.Reset()
				if err := guest.WritePack(&pack, each); err != nil {
					return err
				}
				if err := add(each.Key, pack.Bytes()); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil && d.life.Err() == nil {
			d.options.Logger.Warn("packages were not added to the store volume", "volume", d.options.StoreVolume, "error", err)
		}
	})
}
