// Package downstream stands for the MCP client on whose behalf a job runs, and for the person who
// uses that client.
//
// Package mcpserver puts a [Client] in the context of each tool call. Code far below, such as the
// bridge to upstream servers, uses it to ask the person for approval and to pass an upstream
// server's requests on, without knowing the transport or the version of the protocol.
package downstream

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Client is a client for the length of one tool call. It is safe for concurrent use.
type Client struct {
	// Capabilities are those that the client has declared.
	Capabilities mcp.ClientCapabilities
	// Remote reports a client that came over HTTP. Its user may not be the one who runs jsandbox,
	// and so has no say over this machine's folders and network.
	Remote bool
	// Roots are the client's folders. They are nil if it has none to give, or is remote.
	Roots []*mcp.Root
	// Send makes a request of the client: for elicitation, for sampling or for its roots.
	Send func(context.Context, mcp.InputRequest) (mcp.InputResponse, error)
	// Consent is shared by all calls of the same client, and so also tells clients apart.
	Consent *Consent

	questions questions
}

// CanAsk reports whether there is a client, and it can put a form before its user.
func (c *Client) CanAsk() bool {
	if c == nil || c.Capabilities.Elicitation == nil {
		return false
	}
	modes := c.Capabilities.Elicitation
	return modes.Form != nil || modes.URL == nil // The first clients to have forms named no mode.
}

// Supports reports whether there is a client, and it has declared the capability for a request.
func (c *Client) Supports(request mcp.InputRequest) bool {
	if form, ok := request.(*mcp.ElicitParams); ok && form.URL == "" {
		return c.CanAsk()
	} else if ok {
		return c != nil && c.Capabilities.Elicitation != nil && c.Capabilities.Elicitation.URL != nil
	}
	return c != nil && c.Capabilities.Sampling != nil
}

// SameAs reports whether two calls came from the same client. Either may be nil.
func (c *Client) SameAs(other *Client) bool {
	return c == other || c != nil && other != nil && c.Consent == other.Consent
}

type clientKey struct{}

// With returns a context that carries client.
func With(ctx context.Context, client *Client) context.Context {
	return context.WithValue(ctx, clientKey{}, client)
}

// From returns the client of ctx, or nil if the work was not started by one.
func From(ctx context.Context) *Client {
	client, _ := ctx.Value(clientKey{}).(*Client)
	return client
}

// Consent is what a person has allowed from now on. The zero value allows nothing.
type Consent struct{ allowed sync.Map }

func (c *Consent) covers(action Action) bool {
	_, allowed := c.allowed.Load(action.key())
	return allowed
}

func (c *Consent) add(action Action) { c.allowed.Store(action.key(), true) }
