package bridge

import (
	"context"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/extension"
)

const (
	// copiesOfResult is how many times its size a result takes at the peak of its way from the wire,
	// through the SDK's decoder and ours, to the script.
	copiesOfResult = 6
	// largeResult is the size from which a script's results take turns. Thirty-two at once would
	// need thirty-two times the memory, and the script can only take them in one by one anyway.
	largeResult = 1 << 20
	// longestTurn bounds the wait for a turn, during which a server's other answers may wait too.
	longestTurn = 2 * time.Second
)

// charge counts one result against the memory budget while the host holds it.
type charge struct {
	caller *caller

	mu       sync.Mutex
	attempt  *extension.Attempt
	size     int64
	released bool
	// waited and hasTurn are about caller.largeResult.
	waited, hasTurn bool
}

// reserve reports whether the budget has room for more bytes of the result.
func (c *charge) reserve(ctx context.Context, bytes int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attempt == nil {
		c.attempt = c.caller.attempt.Load()
	}
	if c.attempt == nil || c.released {
		return true
	}
	if c.size+int64(bytes) > largeResult && !c.waited {
		c.waited = true
		select {
		case c.caller.largeResult <- struct{}{}:
			c.hasTurn = true
		case <-time.After(longestTurn):
		case <-ctx.Done():
		}
	}
	if !c.attempt.Grow(copiesOfResult * int64(bytes)) {
		return false
	}
	c.size += int64(bytes)
	return true
}

func (c *charge) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size > 0 {
		c.attempt.Shrink(copiesOfResult * c.size)
	}
	if c.hasTurn {
		<-c.caller.largeResult
	}
	c.size, c.hasTurn, c.released = 0, false, true
}
