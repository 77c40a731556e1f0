package mcpserver

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/jsandbox/jsandbox/internal/frame"
	"github.com/jsandbox/jsandbox/mcpserver/internal/peers"
)

// Four things live in one replica, and each names it. A session's id, the id of a question to the
// client and the state of a suspended call end in a dot and the name. A file's URI has it as its host.

var (
	sandboxID = regexp.MustCompile(`^\s*js-sbx-[0-9a-f-]{36}\.([\w.-]+)\s*$`)
	// ownedID matches what newOwnedID returns.
	ownedID = regexp.MustCompile(`^[A-Z2-7]{26}\.([\w.-]+)$`)
)

// newOwnedID returns an id that cannot be guessed.
func newOwnedID(replica string) string { return strings.TrimSuffix(rand.Text()+"."+replica, ".") }

// replica returns the name by which peers know this server, or "" if it has no peers.
func (s *Server) replica() string {
	if len(s.options.Peers) == 0 {
		return ""
	}
	return s.options.Sandbox.Replica
}

// routedMessage is the part of a message that can name a replica.
type routedMessage struct {
	ID     any    `json:"id"`
	Method string `json:"method"`
	Params struct {
		URI          string         `json:"uri"`
		RequestState string         `json:"requestState"`
		Arguments    map[string]any `json:"arguments"`
	} `json:"params"`
}

// ownerOf returns the replica that a message is for, or "" if any will do.
func ownerOf(body []byte) string {
	messages := make([]routedMessage, 1)
	if strings.HasPrefix(string(body[:min(1, len(body))]), "[") {
		_ = json.Unmarshal(body, &messages) // The replica that serves it reports what is malformed.
	} else {
		_ = json.Unmarshal(body, &messages[0])
	}
	owner := ""
	for _, message := range messages {
		owner = cmp.Or(owner, message.owner())
	}
	return owner
}

func (m routedMessage) owner() string {
	in := func(pattern *regexp.Regexp, value any) string {
		text, _ := value.(string)
		if match := pattern.FindStringSubmatch(text); match != nil {
			return match[1]
		}
		return ""
	}
	switch m.Method {
	case "":
		return in(ownedID, m.ID)
	case "resources/read":
		if uri, err := url.Parse(m.Params.URI); err == nil && uri.Scheme == "file" && uri.Host != "localhost" {
			return uri.Host
		}
	case "tools/call":
		owner := in(ownedID, m.Params.RequestState)
		for _, name := range slices.Sorted(maps.Keys(m.Params.Arguments)) {
			owner = cmp.Or(owner, in(sandboxID, m.Params.Arguments[name]))
		}
		return owner
	}
	return ""
}

// passOn reports whether a peer has answered the request. If its owner is gone, the request is left
// to this replica, whose answer says so.
func (e *endpoint) passOn(w http.ResponseWriter, r *http.Request, body []byte, request *jsonrpc.Request) bool {
	if e.gate.peers == nil || peers.IsFromPeer(r) {
		return false
	}
	owner := ownerOf(body)
	if owner == "" || strings.EqualFold(owner, e.gate.server.replica()) {
		return false
	}
	streaming, err := e.gate.peers.Forward(w, r, body, owner)
	if err == nil || errors.Is(err, peers.ErrGone) {
		return err == nil
	}
	why := fmt.Sprintf("The replica %s stopped answering, and its sandboxes may be gone. "+
		"This call may have had its effect.", owner)
	if r.Context().Err() != nil {
		why = "The call was canceled, and may have had its effect."
	} else {
		e.gate.server.logger.Warn("a peer stopped answering", "replica", owner, "error", err)
	}
	answer := frame.Refusal(idOf(request), jsonrpc.CodeInternalError, why)
	if streaming {
		answer = fmt.Appendf(nil, "event: message\ndata: %s\n\n", answer)
	} else {
		w.Header().Set("Content-Type", "application/json")
	}
	_, _ = w.Write(answer)
	return true
}
