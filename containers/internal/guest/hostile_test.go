package guest

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

func record(kind channel.Kind, body string) []byte {
	var out bytes.Buffer
	_ = channel.WriteRecord(&out, kind, []byte(body))
	return out.Bytes()
}

func FuzzRunReports(f *testing.F) {
	f.Add(slices.Concat(record(channel.Data, "out"), record(channel.Value, "[1]"),
		record(channel.Message, `{"exitCode":0}`)))
	f.Add(slices.Concat(record(channel.Value, "{"),
		record(channel.Message, `{"exitCode":-1,"exceeded":"disk","peakMemory":9e18}`)))
	f.Add(record(channel.Message, `{"thrown":{"name":"E"},"failure":{}}`))
	f.Add([]byte{'V', 255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, input []byte) {
		c := &Container{config: Config{Limits: job.DefaultLimits()}}
		var outcome backend.Outcome
		_ = c.follow(bytes.NewReader(input), &backend.Attempt{Stdout: io.Discard, Stderr: io.Discard}, &outcome)
		if outcome.Value != nil && !json.Valid(outcome.Value) || outcome.ExitCode < 0 ||
			outcome.PeakMemory > Memory(c.config.Limits) {
			t.Errorf("got %+v", outcome)
		}
	})
}

// talker is a container whose agent sends its input, and hangs up at the host's first message.
type talker struct {
	Machine
	*io.PipeReader
	hangUp func() error
}

func (t talker) Read(p []byte) (int, error) { return t.PipeReader.Read(p) }
func (t talker) Close() error               { return t.PipeReader.Close() }
func (t talker) Write(p []byte) (int, error) {
	return len(p), t.hangUp()
}

// noNet keeps what the fuzzer makes up from reaching any real host.
type noNet struct{}

func (noNet) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
}

func (noNet) DialContext(context.Context, string, string) (net.Conn, error) {
	return nil, net.ErrClosed
}

func FuzzQuestions(f *testing.F) {
	f.Add(record(channel.Message, `{"op":"dial","host":"example.com","port":80,"run":7}`))
	f.Add(record(channel.Message, `{"op":"lookup","host":"\u0000"}`))
	f.Add(slices.Concat(record(channel.Message, `{"op":"call","name":"f"}`), []byte{'D', 255, 255, 255, 255}))
	f.Add(slices.Concat(record(channel.Message, `{"op":"registry"}`), []byte("GET /a HTTP/1.0\r\n\r\n")))
	f.Fuzz(func(t *testing.T, question []byte) {
		question = question[:min(len(question), 60_000)]
		network, _ := netpolicy.New(netpolicy.Config{Resolver: noNet{}, Dialer: noNet{}, BeforeConnect: func() error {
			t.Error("a guest without permissions got as far as a connection")
			return errors.ErrUnsupported
		}})
		defer func() { _ = network.Close() }()
		from, agent := io.Pipe()
		c := attach(talker{PipeReader: from, hangUp: agent.Close}, Config{})
		defer func() { _ = c.Close() }()
		c.admit(t.Context(), &backend.Attempt{Network: network, Program: &source.Program{},
			Call: func(_ context.Context, _ string, args json.RawMessage) (json.RawMessage, error) {
				return args, nil
			}}, false)
		// The frames that open stream 2, fill it and end it.
		frames := binary.BigEndian.AppendUint32([]byte{1, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 2}, uint32(len(question)))
		_, _ = agent.Write(slices.Concat(frames, question, []byte{3, 0, 0, 0, 2, 0, 0, 0, 0}))
		<-c.Done()
	})
}
