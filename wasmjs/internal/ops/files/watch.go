package files

import (
	"context"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// watch takes a path and whether to watch all beneath it, and returns the watcher's number.
func watch(c *hostcall.Call) (any, error) { return c.FS.Watch(c.Context, c.String(0), c.Bool(1)) }

func unwatch(c *hostcall.Call) (any, error) {
	c.FS.Unwatch(c.Int(0))
	return nil, nil
}

// nextEvents waits for the events of all watchers. Each is three values: the watcher's number, whether the
// event is a rename, and the file's name.
func nextEvents(c *hostcall.Call) (any, error) {
	files, owner := c.FS, c.Context
	return hostcall.Async(func(context.Context) (any, error) {
		events, err := files.NextEvents(owner)
		values := make([]any, 0, 3*len(events))
		for _, e := range events {
			values = append(values, e.Watcher, e.Renamed, e.Name)
		}
		return values, err
	}), nil
}
