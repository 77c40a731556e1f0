package peers

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// ErrGone reports that no peer has the name. The request has had no effect, and nothing was written.
var ErrGone = errors.New("no peer has this name")

// checkInterval is how often a peer is asked whether it still lives, while a call waits for it.
// A machine that loses power closes no connection.
const checkInterval = 10 * time.Second

// Forward has the named replica answer r, whose body is given. After an error other than [ErrGone],
// the request may have had its effect. w then holds either nothing or, if streaming is true, a
// stream of whole events.
func (g *Group) Forward(w http.ResponseWriter, r *http.Request, body []byte, name string) (streaming bool, err error) {
	// The first address may be an old one, so a second survey has the last word.
	for range 2 {
		address := g.find(name, pathOf(r))
		if address == "" {
			break
		}
		if streaming, err = g.forwardTo(w, r, body, name, address); err != nil && r.Context().Err() == nil {
			g.forget(name)
		}
		if !errors.Is(err, ErrGone) {
			return streaming, err
		}
	}
	return false, ErrGone
}

// Broadcast sends a notification to all other replicas, and waits a few seconds at most.
func (g *Group) Broadcast(r *http.Request, body []byte) {
	g.survey(pathOf(r))
	g.mu.Lock()
	addresses := maps.Clone(g.addresses)
	g.mu.Unlock()
	delete(addresses, strings.ToLower(g.config.Self))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), askTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for name, address := range addresses {
		sending.Go(func() {
			if response, err := g.send(ctx, r, body, name, address); err == nil {
				_ = response.Body.Close()
			}
		})
	}
	sending.Wait()
}

// pathOf returns the path as the client sent it, before any prefix was stripped.
func pathOf(r *http.Request) string {
	if sent, err := url.ParseRequestURI(r.RequestURI); err == nil {
		return sent.Path
	}
	return r.URL.Path
}

func isPassedOn(header string) bool {
	return strings.HasPrefix(header, "Mcp-") || slices.Contains(
		[]string{"Content-Type", "Accept", "Cache-Control", "X-Accel-Buffering", "Traceparent", "Tracestate"}, header)
}

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if isPassedOn(name) {
			to[name] = values
		}
	}
}

func (g *Group) send(ctx context.Context, r *http.Request, body []byte, name, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.url(address, pathOf(r)).String(),
		bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	copyHeaders(request.Header, r.Header)
	g.sign(request.Header, name)
	response, err := g.transport.RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return nil, ErrGone
	}
	if err == nil && !strings.EqualFold(response.Header.Get(nameHeader), name) {
		_ = response.Body.Close()
		return nil, ErrGone // Another program has the address now.
	}
	return response, err
}

func (g *Group) forwardTo(w http.ResponseWriter, r *http.Request, body []byte, name, address string) (bool, error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	watch := time.AfterFunc(checkInterval, func() { g.watch(ctx, cancel, name, address, pathOf(r)) })
	defer watch.Stop()
	response, err := g.send(ctx, r, body, name, address)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		answer, err := io.ReadAll(response.Body)
		if err == nil {
			copyHeaders(w.Header(), response.Header)
			w.WriteHeader(response.StatusCode)
			_, _ = w.Write(answer)
		}
		return false, err
	}
	copyHeaders(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	return true, copyEvents(w, response.Body)
}

// watch cancels a call whose replica has fallen silent. One that refuses connections may be draining.
func (g *Group) watch(ctx context.Context, cancel func(), name, address, path string) {
	for misses := 0; misses < 2; {
		began := time.Now()
		if misses++; strings.EqualFold(g.ask(address, path), name) || time.Since(began) < askTimeout {
			misses = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkInterval):
		}
	}
	cancel()
}

// copyEvents writes only whole events, so that an error can follow a stream that is cut.
func copyEvents(w http.ResponseWriter, stream io.Reader) error {
	lines := bufio.NewReader(stream)
	for event := []byte(nil); ; {
		line, err := lines.ReadBytes('\n')
		if event = append(event, line...); errors.Is(err, io.EOF) && len(event) == 0 {
			return nil
		} else if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			_, err = w.Write(event)
			if err = cmp.Or(err, http.NewResponseController(w).Flush()); err != nil {
				return err
			}
			event = event[:0]
		}
	}
}
