package netpolicy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// open runs dial within the bound on connections, and ties its result to the Network's life and
// to cutoff, which is nil for a connection that stays in the process.
func (n *Network) open(
	caller context.Context, cutoff *Cutoff, dial func(context.Context) (net.Conn, error),
) (net.Conn, error) {
	if n.life.Err() != nil {
		return nil, net.ErrClosed
	}
	if err := n.takeSlot(caller); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(caller, connectTimeout)
	defer cancel()
	defer context.AfterFunc(n.life, cancel)()
	raw, err := dial(ctx)
	if err != nil {
		<-n.slots
		return nil, cmp.Or(caller.Err(), err)
	}
	c := &conn{Conn: raw, cutoff: cutoff}
	c.release = sync.OnceValue(func() error {
		cutoff.forget(c)
		<-n.slots
		return raw.Close()
	})
	c.detach = context.AfterFunc(n.life, func() { _ = c.release() })
	if err := cutoff.track(c); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// own ties a connection of the private loopback to the Network's life. It takes no slot.
func (n *Network) own(pipe *Pipe) net.Conn {
	return &conn{Conn: pipe, release: pipe.Close, detach: context.AfterFunc(n.life, func() { _ = pipe.Close() })}
}

// takeSlot waits for as long as other connections keep closing.
func (n *Network) takeSlot(caller context.Context) error {
	for taken := int64(-1); taken != n.taken.Load(); {
		taken = n.taken.Load()
		select {
		case n.slots <- struct{}{}:
			n.taken.Add(1)
			return nil
		case <-caller.Done():
			return caller.Err()
		case <-n.life.Done():
			return net.ErrClosed
		case <-time.After(n.patience):
		}
	}
	return job.Errorf(job.CodeLimit, "the limit of %d open connections was reached", cap(n.slots)).
		WithHint("Make fewer requests at once, and read or cancel the body of each response.")
}

// Full reports whether a dial would have to wait for a connection to close.
func (n *Network) Full() bool { return len(n.slots) == cap(n.slots) }

type conn struct {
	net.Conn
	cutoff  *Cutoff
	release func() error
	detach  func() bool
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.explain(err)
}

func (c *conn) Write(p []byte) (int, error) {
	if err := c.cutoff.Refusal(); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(p)
	return n, c.explain(err)
}

// explain names the cause of an error on a connection that has been cut off.
func (c *conn) explain(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(c.cutoff.Refusal(), err)
}

func (c *conn) Close() error {
	c.detach()
	return c.release()
}

// CloseWrite half-closes the connection, where its kind allows that.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
