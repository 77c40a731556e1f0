package guest

import (
	"context"
	"errors"
	"io"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

// portOps serve assets/node/internal/process/link.ts.
func portOps() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"port.pair":    newPorts,
		"port.post":    func(c *hostcall.Call) (any, error) { return post(c, portAt(c).Post) },
		"port.putBack": func(c *hostcall.Call) (any, error) { return post(c, portAt(c).PutBack) },
		"port.take":    func(c *hostcall.Call) (any, error) { return take(c, portAt(c).Take) },
		"port.read":    func(c *hostcall.Call) (any, error) { return take(c, portAt(c).TakeBytes) },
		"port.wait":    func(c *hostcall.Call) (any, error) { return waiting(portAt(c).Wait), nil },
		"port.drain":   func(c *hostcall.Call) (any, error) { return waiting(portAt(c).Drain), nil },
		"port.isFull":  func(c *hostcall.Call) (any, error) { return portAt(c).IsFull(), nil },
		"port.close": func(c *hostcall.Call) (any, error) {
			defer c.Drop(c.Int(0))
			return nil, portAt(c).Close()
		},
	}
}

func portAt(c *hostcall.Call) *machine.Port { return hostcall.Handle[*machine.Port](c, 0) }

// takePort takes a port from the script, for another process. It is nil if the handle names none.
func takePort(c *hostcall.Call, handle int) *machine.Port {
	port, _ := hostcall.Take[*machine.Port](c.Job, handle)
	return port
}

func waiting(wait func(context.Context) error) hostcall.Async {
	return func(ctx context.Context) (any, error) { return nil, wait(ctx) }
}

func newPorts(c *hostcall.Call) (any, error) {
	a, b := machine.NewChannel(processOf(c).script.budget())
	return keepPorts(c, nil, a, b)
}

// keepPorts appends the handles of ports that now belong to the script.
func keepPorts(c *hostcall.Call, values []any, ports ...*machine.Port) ([]any, error) {
	var failure error
	for _, port := range ports {
		handle, err := c.Keep(port)
		if values = append(values, handle); err != nil {
			failure = err
		}
	}
	return values, failure
}

// post takes a port, bytes or text, and the handles of the ports that go along. It reports whether anybody can
// receive the message.
func post(c *hostcall.Call, send func(machine.Message) error) (any, error) {
	data, err := hostcall.Clone(c, c.Data(1))
	if err != nil {
		return nil, err
	}
	c.Release(int64(len(data))) // The channel counts it from here on.
	message := machine.Message{Data: data}
	for i := 2; i < c.Args.Len(); i++ {
		if port := takePort(c, c.Int(i)); port != nil {
			message.Ports = append(message.Ports, port)
		}
	}
	if err = send(message); errors.Is(err, io.ErrClosedPipe) {
		return false, nil
	}
	return true, err
}

// take returns the bytes and the handles of a message, undefined if none waits, and null if none can come.
func take(c *hostcall.Call, next func() (*machine.Message, error)) (any, error) {
	message, err := next()
	switch {
	case errors.Is(err, io.EOF):
		return hostcall.Null{}, nil
	case message == nil:
		return nil, err
	}
	return keepPorts(c, []any{message.Data}, message.Ports...)
}
