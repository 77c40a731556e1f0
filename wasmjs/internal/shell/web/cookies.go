package web

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// cookie is a line of a cookie file. expires is 0 for one that lasts as long as the session.
type cookie struct {
	domain, path, name, value    string
	subdomains, secure, httpOnly bool
	expires                      int64
}

// jar has the cookies of -b and -c. Go's own cannot list what it holds.
type jar []cookie

const httpOnlyMark = "#HttpOnly_"

func (j *jar) load(b *proc.Budget, content string) {
	for line := range strings.Lines(content) {
		line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), httpOnlyMark)
		b.Burn(20)
		if f := strings.SplitN(line, "\t", 7); len(f) == 7 && line[0] != '#' {
			expires, _ := strconv.ParseInt(f[4], 10, 64)
			j.put(b, cookie{
				domain: strings.TrimPrefix(f[0], "."), subdomains: f[1] == "TRUE", path: f[2], secure: f[3] == "TRUE",
				expires: expires, name: f[5], value: f[6], httpOnly: httpOnly,
			})
		}
	}
}

func (j *jar) put(b *proc.Budget, c cookie) {
	b.Burn(4 * len(*j))
	*j = slices.DeleteFunc(*j, func(old cookie) bool {
		return old.name == c.name && old.domain == c.domain && old.path == c.path
	})
	if c.expires == 0 || c.expires > time.Now().Unix() {
		b.Keep(200 + len(c.domain) + len(c.path) + len(c.name) + len(c.value))
		*j = append(*j, c)
	}
}

func (j *jar) accept(b *proc.Budget, from *url.URL, cookies []*http.Cookie) {
	host := strings.ToLower(from.Hostname())
	for _, given := range cookies {
		c := cookie{
			domain: host, path: given.Path, name: strings.Clone(given.Name), value: strings.Clone(given.Value),
			secure: given.Secure, httpOnly: given.HttpOnly,
		}
		if domain := strings.ToLower(strings.TrimPrefix(given.Domain, ".")); domain != "" {
			if domain != host && (!strings.HasSuffix(host, "."+domain) || !strings.Contains(domain, ".")) {
				continue
			}
			c.domain, c.subdomains = strings.Clone(domain), true
		}
		if c.path = strings.Clone(c.path); !strings.HasPrefix(c.path, "/") {
			c.path = path.Dir(from.EscapedPath())
		}
		if given.Quoted {
			c.value = `"` + c.value + `"`
		}
		if given.MaxAge != 0 {
			c.expires = time.Now().Unix() + int64(given.MaxAge)
		} else if !given.Expires.IsZero() {
			c.expires = max(given.Expires.Unix(), 1)
		}
		j.put(b, c)
	}
}

func (j jar) cookiesFor(b *proc.Budget, u *url.URL) (pairs []string) {
	host := strings.ToLower(u.Hostname())
	for _, c := range j {
		b.Burn(20)
		if (host == c.domain || c.subdomains && strings.HasSuffix(host, "."+c.domain)) &&
			strings.HasPrefix(u.EscapedPath()+"/", strings.TrimSuffix(c.path, "/")+"/") &&
			(!c.secure || u.Scheme == "https" || host == "localhost" || host == "127.0.0.1") {
			pairs = append(pairs, c.name+"="+c.value)
		}
	}
	return pairs
}

func (j jar) save(file *proc.File) {
	truth := map[bool]string{true: "TRUE", false: "FALSE"}
	file.Print("# Netscape HTTP Cookie File\n\n")
	for _, c := range j {
		if c.subdomains {
			c.domain = "." + c.domain
		}
		if c.httpOnly {
			c.domain = httpOnlyMark + c.domain
		}
		fmt.Fprintf(file, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			c.domain, truth[c.subdomains], c.path, truth[c.secure], c.expires, c.name, c.value)
	}
}
