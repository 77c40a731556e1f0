package upstreamtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Protected is an MCP server on loopback that needs a token from its own authorization server. That
// one is strict: it checks PKCE, the client and the resource, and takes each refresh token once. Its
// user agrees at once, so a browser only has to follow the redirect.
type Protected struct {
	*Server
	URL string

	mu sync.Mutex
	// lifetime is that of the next access tokens, in seconds.
	lifetime, refreshes int
	redirects           map[string]string     // by client
	codes               map[string]url.Values // the authorization request
	access, refresh     map[string]string     // the client
}

// The credentials of a client that needs no registration, and may use any redirect.
const (
	RegisteredClient = "known-client"
	RegisteredSecret = "known-secret"
)

// NewProtected returns a server that lasts until the test ends.
func NewProtected(t testing.TB) *Protected {
	p := &Protected{
		Server: New(), lifetime: 3600, redirects: map[string]string{}, codes: map[string]url.Values{},
		access: map[string]string{}, refresh: map[string]string{},
	}
	issuer, resource := http.NewServeMux(), http.NewServeMux()
	issuerSite, resourceSite := httptest.NewServer(issuer), httptest.NewServer(resource)
	t.Cleanup(issuerSite.Close)
	t.Cleanup(func() {
		resourceSite.CloseClientConnections()
		resourceSite.Close()
	})
	p.URL = resourceSite.URL + "/mcp"

	issuer.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{
			"issuer": issuerSite.URL, "authorization_endpoint": issuerSite.URL + "/consent",
			"token_endpoint": issuerSite.URL + "/tokens", "registration_endpoint": issuerSite.URL + "/clients",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		})
	})
	issuer.HandleFunc("POST /clients", p.locked(p.register))
	issuer.HandleFunc("GET /consent", p.locked(p.consent))
	issuer.HandleFunc("POST /tokens", p.locked(p.issue))

	resource.HandleFunc("/about", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"resource": p.URL, "authorization_servers": []string{issuerSite.URL}})
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return p.Server.Server }, nil)
	resource.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		client := p.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		p.mu.Unlock()
		if client == "" {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+resourceSite.URL+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	return p
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *Protected) locked(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		handle(w, r)
	}
}

func (p *Protected) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects [1]string `json:"redirect_uris"`
	}
	_ = json.NewDecoder(r.Body).Decode(&client)
	id := rand.Text()
	p.redirects[id] = client.Redirects[0]
	answer(w, http.StatusCreated, object{"client_id": id, "token_endpoint_auth_method": "none"})
}

func (p *Protected) consent(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	client, redirect := query.Get("client_id"), query.Get("redirect_uri")
	if client != RegisteredClient && p.redirects[client] != redirect {
		http.Error(w, "unknown client", http.StatusBadRequest)
		return
	}
	reply := url.Values{"state": {query.Get("state")}, "error": {"access_denied"}}
	if query.Get("scope") != "forbidden" {
		reply.Del("error")
		reply.Set("code", rand.Text())
		p.codes[reply.Get("code")] = query
	}
	http.Redirect(w, r, redirect+"?"+reply.Encode(), http.StatusFound)
}

func (p *Protected) issue(w http.ResponseWriter, r *http.Request) {
	client, secret, ok := r.BasicAuth()
	if !ok {
		client, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	valid := client != "" && r.FormValue("resource") == p.URL &&
		(client != RegisteredClient || secret == RegisteredSecret)
	if token := r.FormValue("refresh_token"); r.FormValue("grant_type") == "refresh_token" {
		valid = valid && p.refresh[token] == client
		delete(p.refresh, token)
		p.refreshes++
	} else {
		asked, proof := p.codes[r.FormValue("code")], sha256.Sum256([]byte(r.FormValue("code_verifier")))
		valid = valid && asked.Get("client_id") == client &&
			asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(proof[:])
	}
	if !valid {
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := rand.Text(), rand.Text()
	p.access[access], p.refresh[refresh] = client, client
	answer(w, http.StatusOK, object{
		"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": p.lifetime,
	})
}

// SetLifetime sets for how many seconds the next access tokens are said to last.
func (p *Protected) SetLifetime(seconds int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lifetime = seconds
}

// Revoke ends all access tokens, and if asked the refresh tokens too.
func (p *Protected) Revoke(refreshTokens bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if clear(p.access); refreshTokens {
		clear(p.refresh)
	}
}

// Refreshes counts the attempts to refresh a token.
func (p *Protected) Refreshes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refreshes
}
