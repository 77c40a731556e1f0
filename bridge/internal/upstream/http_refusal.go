package upstream

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// httpRefusal is a response that is no answer. The SDK's error for it has only the name of its status, and so leaves
// out what the server said of the cause.
type httpRefusal struct {
	status     int
	retryAfter string
	// said is the start of the body, on one line.
	said   string
	isPage bool
}

// refusalOf returns nil for a response that may be an answer. It leaves the body to be read.
func refusalOf(response *http.Response) *httpRefusal {
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if response.StatusCode < http.StatusBadRequest && (!isPage || response.StatusCode != http.StatusOK) {
		return nil
	}
	r := &httpRefusal{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After"), isPage: isPage}
	body := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	if r.status != http.StatusOK {
		start, _ := body.Peek(1 << 10)
		r.said = string(bytes.Join(bytes.Fields(start), []byte(" ")))
	}
	return r
}

// hasLostSession recognises the 404 of the specification, and the 400 that servers modelled on the
// TypeScript SDK's examples send instead.
func (r *httpRefusal) hasLostSession(request *http.Request) bool {
	if r == nil || request.Header.Get("Mcp-Session-Id") == "" || request.Method != http.MethodPost {
		return false
	}
	return r.status == http.StatusNotFound ||
		r.status == http.StatusBadRequest && strings.Contains(strings.ToLower(r.said), "session")
}

// isCauseOf reports whether the SDK's error is about this response.
func (r *httpRefusal) isCauseOf(err error) bool {
	if r != nil && r.status == http.StatusOK {
		return strings.Contains(err.Error(), "text/html")
	}
	return r != nil && strings.HasSuffix(err.Error(), ": "+http.StatusText(r.status))
}

func (r *httpRefusal) Error() string {
	const checkAddress = `; check the "url" and the "type" of its entry`
	if r.status == http.StatusOK {
		return "it answered with a web page" + checkAddress
	}
	text := fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
	if r.said != "" && !r.isPage {
		text += ": " + r.said
	}
	if r.retryAfter != "" {
		text += fmt.Sprintf(" (Retry-After: %.40s)", r.retryAfter)
	}
	if r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed {
		text += checkAddress
	}
	return text
}
