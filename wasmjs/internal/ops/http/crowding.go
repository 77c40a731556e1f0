package http

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Under Node, a response that nobody reads just keeps its socket. Here connections are limited, so a
// request that waits for one takes it from such a response. The rest of that body is downloaded into
// memory, where the script can still read it. Only when there is no room for that, and nothing has moved
// for seconds, are bodies given up; reading one of those then says so.

const (
	// roundsUntilIdle is how many rounds a body must go unread before it is spooled.
	roundsUntilIdle = 2
	// roundsUntilStuck is how many rounds must pass without any read before bodies are given up.
	roundsUntilStuck = 150
)

// crowd holds a job's exchanges. But for its atomic fields, only the guest's goroutine uses it.
type crowd struct {
	open map[*exchange]bool
	// round counts the calls of relieve that found a request waiting. lastRead is the round of the latest read.
	round, lastRead int
	opened          int
	// dialing counts the requests that have no connection yet, and spooled the bytes in all spools.
	dialing, spooled atomic.Int64
}

func crowdOf(j *hostcall.Job) *crowd { return hostcall.State[crowd](j) }

func (c *crowd) add(x *exchange) {
	if c.open == nil {
		c.open = map[*exchange]bool{}
	}
	c.opened++
	c.open[x], x.number, x.lastRead = true, c.opened, c.round
}

// relieve() is one round. The guest calls it from a timer while it has many exchanges open, so that a
// script that is busy computing is not taken for one that has lost interest.
func relieve(call *hostcall.Call) (any, error) {
	c := crowdOf(call.Job)
	wanted := int(c.dialing.Load())
	if wanted == 0 || !call.Network.Full() {
		c.lastRead = c.round
		return nil, nil
	}
	c.round++
	hostcall.State[transports](call.Job).closeIdle()
	idle := c.idle()
	if c.round-c.lastRead >= roundsUntilStuck {
		c.lastRead = c.round
		for _, x := range idle[:(len(idle)+1)/2] {
			x.giveUp()
		}
		return nil, nil
	}
	room := call.Limits.Memory / 4
	free := room - c.spooled.Load()
	for _, x := range idle {
		size := max(x.response.Load().ContentLength, 0)
		switch {
		case x.spool != nil:
			x.spool.wake()
			wanted--
		case wanted > 0 && size < free:
			x.startSpool(&c.spooled, room)
			wanted, free = wanted-1, free-size
		}
	}
	return nil, call.Burn(int64(len(c.open)))
}

// idle lists the responses that hold a connection and are not being read, oldest first.
func (c *crowd) idle() []*exchange {
	idle := slices.DeleteFunc(slices.Collect(maps.Keys(c.open)), func(x *exchange) bool {
		return x.response.Load() == nil || x.reading.Load() || c.round-x.lastRead < roundsUntilIdle ||
			x.ctx.Err() != nil || x.spool != nil && x.spool.complete()
	})
	slices.SortFunc(idle, func(a, b *exchange) int { return cmp.Compare(a.number, b.number) })
	return idle
}

func errGivenUp() error {
	return job.Errorf(job.CodeLimit, "this response's body was dropped: it was left unread while other requests "+
		"waited for a connection. Read or cancel each body soon after its fetch, or make fewer requests at once")
}
