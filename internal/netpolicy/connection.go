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
	select {
	case n.slots <- struct{}{}:
	case <-caller.Done():
		return nil, caller.Err()
	case <-n.life.Done():
		return nil, net.ErrClosed
	case <-time.After(n.patience):
		return nil, job.Errorf(job.CodeLimit, "the limit of %d open connections was reached", cap(n.slots)).
			WithHint("Make fewer requests at once, and read or cancel the body of each response.")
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
