package netpolicy

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/job"
)

// question is about one host and port. All dials to it share the answer.
type question struct {
	once    sync.Once
	allowed atomic.Bool
}

func addressOf(to target, port int) string { return net.JoinHostPort(to.String(), strconv.Itoa(port)) }

// overruled reports whether err is a refusal of the policy which Config.Approve has overruled, so
// that a second try will pass. Nothing overrules the cutoff, or opens a link-local address.
func (n *Network) overruled(err error, to target, port int) bool {
	refusal, ok := errors.AsType[*job.Error](err)
	if !ok || refusal.Code != job.CodePermission || n.config.Approve == nil || n.config.Cutoff.Refusal() != nil ||
		n.rules.reach(to, port) >= reachPrivate || to.addr.IsValid() && isInfrastructure(to.addr) {
		return false
	}
	stored, _ := n.questions.LoadOrStore(addressOf(to, port), &question{})
	q := stored.(*question)
	q.once.Do(func() { q.allowed.Store(n.config.Approve(addressOf(to, port))) })
	return q.allowed.Load()
}

// reach is how far a host may lead. One that was approved counts as if it were listed in full.
func (n *Network) reach(to target, port int) reach {
	granted := n.rules.reach(to, port)
	for _, name := range n.namesOf(to.addr) {
		granted = max(granted, n.reach(name, port))
	}
	if stored, ok := n.questions.Load(addressOf(to, port)); ok && stored.(*question).allowed.Load() {
		return max(granted, reachPrivate)
	}
	return granted
}

// dialAsking is dialOutside, with the chance for a person to allow what the policy refuses.
func (n *Network) dialAsking(ctx context.Context, to target, port int) (net.Conn, error) {
	conn, err := n.dialOutside(ctx, to, port)
	if n.overruled(err, to, port) {
		return n.dialOutside(ctx, to, port)
	}
	return conn, err
}
