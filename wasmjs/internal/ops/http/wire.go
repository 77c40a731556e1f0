package http

import (
	"bytes"
	"cmp"
	"net"
	"slices"
	"strings"
	"sync/atomic"
)

// tappedConn lies between net/http and a connection, and shows the heads that pass to the exchange that
// is using it. net/http sorts and respells the headers of a request, discards the order of a response's,
// and refuses some responses that Node reads.
type tappedConn struct {
	net.Conn

	recorder atomic.Pointer[recorder]
	// filtered has been read but not yet passed on, and readErr follows it.
	filtered []byte
	readErr  error

	// order is set from when an exchange takes the connection until the head of its request is sent.
	order atomic.Pointer[headerOrder]
	head  []byte
}

func (c *tappedConn) Read(p []byte) (int, error) {
	for len(c.filtered) == 0 && c.readErr == nil && len(p) > 0 {
		n, err := c.Conn.Read(p)
		recorder := c.recorder.Load()
		if recorder == nil {
			return n, err
		}
		filtered, isBody := recorder.filter(p[:n], err != nil)
		if isBody {
			return n, err
		}
		c.filtered, c.readErr = filtered, err
	}
	n := copy(p, c.filtered)
	if c.filtered = c.filtered[n:]; n > 0 {
		return n, nil
	}
	return 0, c.readErr
}

func (c *tappedConn) Write(p []byte) (int, error) {
	order := c.order.Load()
	if order == nil {
		return c.Conn.Write(p)
	}
	const end = "\r\n\r\n"
	searched := max(len(c.head)-len(end), 0)
	c.head = append(c.head, p...)
	at := bytes.Index(c.head[searched:], []byte(end))
	if at < 0 {
		return len(p), nil
	}
	data := c.head
	c.head = nil
	c.order.Store(nil)
	copy(data, order.apply(string(data[:searched+at])))
	// net/http retries a request on another connection only if none of it was written.
	n, err := c.Conn.Write(data)
	return min(n, len(p)), err
}

// headerOrder gives the place and the spelling of each header of a request, by its name in lower case.
type headerOrder map[string]placedName

type placedName struct {
	place int
	name  string
}

func orderOf(headers [][2]string) *headerOrder {
	order := headerOrder{}
	for i, header := range slices.Backward(headers) {
		order[strings.ToLower(header[0])] = placedName{i - len(headers), header[0]}
	}
	return &order
}

// apply only moves whole lines of a head and changes the case of their names, so that the request means
// what net/http made it mean. Headers that the guest did not list go last.
func (o headerOrder) apply(head string) string {
	type field struct {
		place int
		line  string
	}
	lines := strings.Split(head, "\r\n")
	fields := make([]field, len(lines)-1)
	for i, line := range lines[1:] {
		name, _, _ := strings.Cut(line, ":")
		listed := o[strings.ToLower(name)]
		fields[i] = field{listed.place, listed.name + line[len(listed.name):]}
	}
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.place, b.place) })
	for i, f := range fields {
		lines[1+i] = f.line
	}
	return strings.Join(lines, "\r\n")
}
