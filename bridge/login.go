package bridge

import (
	"context"
	"errors"
	"strings"

	"github.com/jsandbox/jsandbox/bridge/internal/login"
	"github.com/jsandbox/jsandbox/job"
)

// OAuth is for an authorization server that does not let clients register themselves, or whose
// suggested scopes are not the ones wanted. Most servers need none of it.
type OAuth struct {
	ClientID, ClientSecret string
	Scopes                 []string
	// RedirectURL is the address on loopback that the client was registered with. Default: a free port.
	RedirectURL string
}

func (b *Bridge) tokensOf(s Server) login.Tokens {
	return login.Tokens{
		Store: login.Store(b.options.LoginFile), Key: login.Key{Server: s.Name, URL: s.URL}, Secrets: b.secrets.Masker,
	}
}

func (b *Bridge) hostedServer(name string) (*server, error) {
	s, err := b.findServer(b.servers, name)
	switch {
	case err != nil:
		return nil, err
	case s.URL == "":
		const format = `Server '%s' has no "url", so there is nothing to sign in to. Give it its key in "env"`
		return nil, job.Errorf(job.CodeInvalidInput, format, s.Name)
	case b.options.LoginFile == "":
		return nil, job.Errorf(job.CodeInvalidInput, "The user has no configuration folder to keep logins in: set HOME")
	}
	return s, nil
}

// Login signs the user in to a hosted server with OAuth, and saves the tokens in Options.LoginFile.
// It calls visit with the page that the user must open in a browser on this machine, and returns once
// they have agreed there. Every bridge that has the file then uses and refreshes the tokens.
func (b *Bridge) Login(ctx context.Context, server string, visit func(page string) error) error {
	s, err := b.hostedServer(server)
	if err != nil {
		return err
	}
	tokens := b.tokensOf(s.Server)
	_, unreadable := tokens.Store.Find(tokens.Key) // The user should not sign in only to hear of that.
	var entry *login.Entry
	if err = errors.Join(s.incomplete(), unreadable); err == nil {
		entry, err = login.Flow{
			Key: tokens.Key, SSE: s.SSE, Visit: visit, ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret,
			Scopes: s.OAuth.Scopes, RedirectURL: s.OAuth.RedirectURL,
		}.Run(ctx)
	}
	if err == nil {
		err = tokens.Store.Update(ctx, tokens.Key, func(*login.Entry) (*login.Entry, error) { return entry, nil })
	}
	if err != nil {
		failure := job.Errorf(job.CodePermission, "Signing in to '%s' failed: %s", s.Name,
			b.secrets.inMessage(s.Server, err))
		if s.OAuth.ClientID == "" && strings.Contains(err.Error(), "regist") {
			failure.Hint = `If the server does not let clients register, give its entry "oauth": {"clientId": "…"}.`
		}
		return failure
	}
	return nil
}

// Logout deletes the tokens of a server, and reports whether there were any. It does not revoke them.
func (b *Bridge) Logout(ctx context.Context, server string) (found bool, _ error) {
	s, err := b.hostedServer(server)
	if err != nil {
		return false, err
	}
	tokens := b.tokensOf(s.Server)
	err = tokens.Store.Update(ctx, tokens.Key, func(entry *login.Entry) (*login.Entry, error) {
		found = entry != nil
		return nil, nil
	})
	if err != nil {
		return false, job.Errorf(job.CodeInternal, "Signing out of '%s' failed: %v", s.Name, err)
	}
	return found, nil
}
