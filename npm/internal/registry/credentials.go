package registry

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/jsandbox/jsandbox/npm/internal/npmrc"
)

func defaultPort(u *url.URL) string {
	if u.Scheme == "http" {
		return ":80"
	}
	return ":443"
}

// hostOf returns an address's host in the form in which hosts are compared.
func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Host), defaultPort(u)) }

// prefixOf returns an address in the form of an .npmrc key: "//host/path".
func prefixOf(u *url.URL) string { return "//" + hostOf(u) + u.EscapedPath() }

// authorize gives a request the credentials of its own address and no others. home is the registry
// that it is made for, which may keep tarballs under another path of its host.
func (s *settings) authorize(request *http.Request, home *url.URL) {
	request.Header.Del("Authorization")
	if request.URL.Scheme != "https" && home.Scheme == "https" {
		return
	}
	config := s.config.Reload() // Some registries' tokens last an hour, and a login renews them in the file.
	header := s.credentialsFor(config, request.URL)
	if header == "" && hostOf(request.URL) == home.Host {
		header = s.credentialsFor(config, home)
	}
	if header != "" {
		request.Header.Set("Authorization", header)
	}
}

func (s *settings) credentialsFor(config *npmrc.Config, u *url.URL) string {
	withPort := "//" + hostOf(u) + defaultPort(u) + u.EscapedPath()
	return cmp.Or(s.credentials(config, prefixOf(u)), s.credentials(config, withPort))
}

func (s *settings) credentials(config *npmrc.Config, prefix string) string {
	for len(prefix) > len("//") {
		get := func(key string) string { return config.Get(prefix + ":" + key) }
		switch {
		case s.inline[prefix] != "":
			return s.inline[prefix]
		case get("_authToken") != "":
			return "Bearer " + get("_authToken")
		case get("_auth") != "":
			return "Basic " + get("_auth")
		case get("username") != "" && get("_password") != "":
			password, _ := base64.StdEncoding.DecodeString(get("_password"))
			return basic(get("username"), string(password))
		}
		if shorter, ok := strings.CutSuffix(prefix, "/"); ok {
			prefix = shorter
		} else {
			prefix = prefix[:strings.LastIndexByte(prefix, '/')+1]
		}
	}
	return ""
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// secretsOf lists what a registry might quote from a request and no script may see. Some registries
// keep the token in their address's path.
func secretsOf(request *http.Request, home *url.URL) []string {
	const shortestTokenInPath = 6
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	secrets := []string{token}
	if decoded, err := base64.StdEncoding.DecodeString(token); scheme == "Basic" && err == nil {
		user, password, _ := strings.Cut(string(decoded), ":")
		secrets = append(secrets, cmp.Or(password, user))
	}
	for segment := range strings.SplitSeq(home.Path, "/") {
		if len(segment) >= shortestTokenInPath {
			secrets = append(secrets, segment)
		}
	}
	return secrets
}
