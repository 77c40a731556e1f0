package netpolicy

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/jsandbox/jsandbox/job"
)

// Cutoff disconnects networks from the outside, once and for good. Their in-process services go on
// working. The zero value is ready to use, and a nil one never cuts. It is safe for concurrent use.
type Cutoff struct {
	mu      sync.Mutex
	refusal *job.Error
	open    map[io.Closer]struct{}
}

// Cut closes every outside connection before it returns. From then on dials, look-ups, reads and
// writes fail with refusal. Connections are closed even if they only download, since the order in
// which a script reads or closes them could carry a message too.
func (c *Cutoff) Cut(refusal *job.Error) {
	c.mu.Lock()
	if c.refusal == nil {
		c.refusal = refusal
	}
	open := c.open
	c.open = nil
	c.mu.Unlock()
	for connection := range open {
		_ = connection.Close()
	}
}

// Refusal returns the error that Cut was given, or nil before that.
func (c *Cutoff) Refusal() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusal == nil {
		return nil
	}
	return c.refusal
}

// track has a connection closed by Cut, or returns the refusal if that has come already.
func (c *Cutoff) track(connection io.Closer) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusal != nil {
		return c.refusal
	}
	if c.open == nil {
		c.open = map[io.Closer]struct{}{}
	}
	c.open[connection] = struct{}{}
	return nil
}

func (c *Cutoff) forget(connection io.Closer) {
	if c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, connection)
	}
}

// Guard returns a handler that refuses every request after the cut, in the form of an npm registry.
func (c *Cutoff) Guard(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		refusal := c.Refusal()
		if refusal == nil {
			registry.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(map[string]string{
			"error": refusal.Error() + ". Packages that a call lists in its dependencies are still installed.",
		})
	})
}
