package web

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Dial opens a TCP connection, which the caller closes. A limit of zero leaves the time to the network.
func Dial(p *proc.Process, host, port string, limit time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithCancel(p.Context)
	defer cancel()
	if p.Burn(20_000); limit > 0 {
		defer time.AfterFunc(limit, cancel).Stop()
	}
	number := 0
	if format.NumberLength(port) == len(port) {
		number = p.Int(port)
	} else {
		p.Lacks("a port by its name")
	}
	conn, err := p.Machine.Network.Dial(ctx, host, number)
	if failed, ok := errors.AsType[*netpolicy.Error](err); ok && failed.Code == "ECONNREFUSED" {
		err = proc.Errno(failed.Code)
	}
	return conn, err
}

// nc only tests whether a port is open.
func nc(p *proc.Process) {
	o := p.Options("z v w=")
	if !o.Has("z") || len(o.Operands) > 2 {
		p.Lacks("nc with other than -z and one port")
	}
	host, port := p.Expect(o, 2, 2)[0], o.Operands[1]
	conn, err := Dial(p, host, port, format.Duration(p, o.Value("w", "0")))
	switch {
	case err == nil:
		if _ = conn.Close(); o.Has("v") {
			p.Log("Connection to " + host + " " + port + " port [tcp/*] succeeded!\n")
		}
	case o.Has("v") || !proc.Is(err, "ECONNREFUSED"):
		p.Fatal("connect to %s port %s (tcp) failed: %v", host, port, err)
	default:
		p.Status = 1
	}
}
