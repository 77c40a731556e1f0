package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// StatusError is an answer other than 200.
type StatusError struct {
	Host   string
	Status int
	// Text is the registry's own explanation, or empty if it adds nothing to the status.
	Text string

	retryAfter time.Duration
	// unset names a variable that the request's credentials should have come from.
	unset string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Host, e.Status, http.StatusText(e.Status))
	if e.Text != "" {
		text += fmt.Sprintf(": %q", e.Text)
	}
	return text
}

// Status returns the HTTP status that err reports, or zero.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status
	}
	return 0
}

// statusError describes the response to request, which may have been redirected.
func statusError(request *http.Request, response *http.Response, home *url.URL) *StatusError {
	text := explanation(response)
	for _, secret := range append(secretsOf(request, home), secretsOf(response.Request, home)...) {
		if secret != "" && unsetVariable(secret) == "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	if strings.EqualFold(text, http.StatusText(response.StatusCode)) {
		text = ""
	}
	return &StatusError{
		Host: request.URL.Host, Status: response.StatusCode, Text: fmt.Sprintf("%.400s", text),
		retryAfter: retryAfter(response.Header.Get("Retry-After")),
		unset:      unsetVariable(request.Header.Get("Authorization")),
	}
}

// explanation finds the reason for a refusal. Firewalls for packages give theirs in this way.
func explanation(response *http.Response) string {
	const longest = 16 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, longest+1))
	text := ""
	var answer struct {
		Error, Message string
		Errors         []struct{ Message string }
	}
	switch {
	case json.Valid(body):
		_ = json.Unmarshal(body, &answer) // A field of another type stays empty.
		if text = cmp.Or(answer.Error, answer.Message); text == "" && len(answer.Errors) > 0 {
			text = answer.Errors[0].Message
		}
	case len(body) <= longest && strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain"):
		text = string(body)
	}
	return strings.Join(strings.Fields(text+" "+response.Header.Get("Npm-Notice")), " ")
}

func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 24)
	return time.Duration(seconds) * time.Second
}
