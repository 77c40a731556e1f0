package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Flow is one sign-in in a browser.
type Flow struct {
	Key Key
	SSE bool
	// Without a ClientID, jsandbox registers itself with the authorization server.
	ClientID, ClientSecret string
	// Scopes replace those that the server suggests.
	Scopes []string
	// RedirectURL must be on loopback. Default: a free port.
	RedirectURL string
	// Visit has the user open a page. It must not wait for them to finish there.
	Visit func(page string) error
}

// Run returns the login once the user has agreed to it.
func (f Flow) Run(ctx context.Context) (*Entry, error) {
	listener, redirect, err := listen(cmp.Or(f.RedirectURL, "http://127.0.0.1:0/callback"))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	entry := &Entry{Key: f.Key}
	fetchCode := func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("the server's sign-in page is not a web address")
		}
		entry.Resource = page.Query().Get("resource")
		answer, err := f.awaitBrowser(ctx, listener, page)
		if err != nil {
			return nil, err
		}
		if refusal := answer.Get("error"); refusal != "" {
			refusal = strings.TrimSpace(refusal + " " + answer.Get("error_description"))
			return nil, fmt.Errorf("the login was refused: %.300q", refusal)
		}
		code, state, issuer := answer.Get("code"), answer.Get("state"), answer.Get("iss")
		return &auth.AuthorizationResult{Code: code, State: state, Iss: issuer}, nil
	}
	keep := func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		entry.AccessToken, entry.RefreshToken, entry.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
		entry.ClientID, entry.ClientSecret = client.ClientID, client.ClientSecret
		entry.TokenURL = client.Endpoint.TokenURL
		return oauth2.StaticTokenSource(token), nil
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: httpClient().Timeout}, AuthorizationCodeFetcher: fetchCode, NewTokenSource: keep,
	}
	f.identify(config)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return nil, err
	}
	request, challenge, err := f.challenge(ctx)
	if err != nil {
		return nil, err
	}
	status := challenge.StatusCode
	challenge.StatusCode = http.StatusUnauthorized // Some servers ask for a login only at a later request.
	if err := handler.Authorize(ctx, request, challenge); err != nil && status != http.StatusUnauthorized {
		return nil, fmt.Errorf("the server asked for no login (it answered %d), and may need none: %w", status, err)
	} else if err != nil {
		return nil, err
	}
	return entry, nil
}

func (f Flow) identify(config *auth.AuthorizationCodeHandlerConfig) {
	if f.Scopes != nil {
		config.ScopeFilter = func([]string) []string { return f.Scopes }
	}
	if f.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "jsandbox", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		}
		return
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: f.ClientID}
	if f.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.ClientSecret}
	}
}

// challenge makes a request without a token. The headers of the refusal say where to sign in.
func (f Flow) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	method, body := http.MethodPost, io.Reader(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if f.SSE {
		method, body = http.MethodGet, nil
	}
	request, err := http.NewRequestWithContext(ctx, method, f.Key.URL, body)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, nil, err
	}
	_ = response.Body.Close() // It may be a stream without end.
	response.Body = http.NoBody
	return request, response, nil
}

// listen opens the address that the browser is sent back to, and returns it with its port filled in.
func listen(redirect string) (net.Listener, string, error) {
	address, err := url.Parse(redirect)
	if err != nil || address.Scheme != "http" ||
		address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, "", errors.New(`the "redirectUri" must start with http://localhost or http://127.0.0.1`)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80")))
	if err != nil {
		return nil, "", fmt.Errorf("the browser would have nowhere to return to: %w", err)
	}
	if address.Port() == "0" {
		address.Host = listener.Addr().String()
	}
	return listener, address.String(), nil
}

// awaitBrowser returns the query with which the browser comes back from page.
func (f Flow) awaitBrowser(ctx context.Context, listener net.Listener, page *url.URL) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Any page or program can reach this port, but only the authorization server knows the state.
			if r.URL.Query().Get("state") != page.Query().Get("state") {
				http.NotFound(w, r)
				return
			}
			_, _ = io.WriteString(w, "jsandbox has the answer. You can close this page and return to the terminal.\n")
			select {
			case answers <- r.URL.Query():
			default:
			}
		}),
	}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // It lets the browser have its page.
	}()
	if err := f.Visit(page.String()); err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
