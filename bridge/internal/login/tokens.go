package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/jsandbox/jsandbox/internal/mask"
)

// Tokens gives out the access token of one login. It reads the store each time, so that a running
// server notices a login or a logout at once. It is safe for concurrent use.
type Tokens struct {
	Store Store
	Key   Key
	// Secrets gains every token that is read.
	Secrets *mask.Masker
}

// httpClient follows no redirect, which could carry a refresh token to another host.
func httpClient() *http.Client {
	return &http.Client{
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Token returns the access token, or "" if there is no login. It refreshes a token that is about to
// expire, or that is the rejected one.
func (t Tokens) Token(ctx context.Context, rejected string) (string, error) {
	needsRefresh := func(entry *Entry) bool {
		const margin = 30 * time.Second
		return entry != nil && entry.RefreshToken != "" &&
			(entry.AccessToken == rejected || !entry.Expiry.IsZero() && time.Until(entry.Expiry) < margin)
	}
	entry, err := t.Store.Find(t.Key)
	if needsRefresh(entry) {
		// Once the old refresh token is spent, the new one must be saved even if the caller has gone.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		seen := entry.AccessToken
		err = t.Store.Update(ctx, t.Key, func(current *Entry) (_ *Entry, err error) {
			if entry = current; current != nil && current.AccessToken == seen { // No one else got there first.
				entry, err = current.refreshed(ctx)
			}
			return entry, err
		})
	}
	if err != nil || entry == nil {
		return "", err
	}
	for _, secret := range []string{entry.AccessToken, entry.RefreshToken, entry.ClientSecret} {
		t.Secrets.Add(secret)
	}
	return entry.AccessToken, nil
}

func (e Entry) refreshed(ctx context.Context) (*Entry, error) {
	// Unlike oauth2.Config, this one can send the resource, which MCP requires in every token request.
	config := clientcredentials.Config{
		ClientID: e.ClientID, ClientSecret: e.ClientSecret, TokenURL: e.TokenURL,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {e.RefreshToken}},
	}
	if e.Resource != "" {
		config.EndpointParams.Set("resource", e.Resource)
	}
	if e.ClientSecret == "" {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, httpClient()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text quotes the whole response.
		cause := cmp.Or(refusal.ErrorCode, refusal.Response.Status)
		if refusal.Response.StatusCode >= http.StatusInternalServerError {
			cause += ", which may pass: first try again"
		}
		return nil, fmt.Errorf("the login could not be renewed (%s)", cause)
	} else if err != nil {
		return nil, fmt.Errorf("the login could not be renewed: %w", err)
	}
	e.AccessToken, e.Expiry = token.AccessToken, token.Expiry
	e.RefreshToken = cmp.Or(token.RefreshToken, e.RefreshToken)
	return &e, nil
}

// Remedy tells how to sign in.
func (t Tokens) Remedy() string {
	name := t.Key.Server
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if strings.ContainsFunc(name, needsQuotes) {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return "the user must sign in by running: jsandbox login " + name
}
