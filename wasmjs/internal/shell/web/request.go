package web

import (
	"cmp"
	"encoding/base64"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// request is what is to be sent next.
type request struct {
	method string
	url    *url.URL
	// headers are lines such as "Accept: */*". Of the defaults, those that headers name are left out.
	headers, defaults []string
	body              string
	// query is the data that -G moves into the URL.
	query string
}

// describe reads all that the flags say of the requests, but for their addresses.
func (c *client) describe() request {
	o := c.o
	r := request{method: http.MethodGet, defaults: []string{"User-Agent: " + o.Value("A", "curl/8.0.0"), "Accept: */*"}}
	for _, header := range o.All("H") {
		if name, ok := strings.CutPrefix(header, "@"); ok {
			r.headers = append(r.headers, c.SplitLines(c.mustRead(name), '\n')...)
		} else {
			r.headers = append(r.headers, header)
		}
	}
	for flag, header := range map[string]string{
		"e": "Referer: " + o.Value("e", ""), "r": "Range: bytes=" + o.Value("r", ""),
		"compressed": "Accept-Encoding: gzip", "oauth2-bearer": "Authorization: Bearer " + o.Value("oauth2-bearer", ""),
		"u": basicAuthorization(o.Value("u", "")),
	} {
		if o.Has(flag) {
			r.defaults = append(r.defaults, header)
		}
	}
	var cookies []string
	for _, cookie := range o.All("b") {
		if strings.Contains(cookie, "=") {
			cookies = append(cookies, cookie)
		} else if content, err := c.ReadFile(cookie); err == nil {
			c.jar.load(c.Budget, content)
		}
	}
	if len(cookies) > 0 {
		r.defaults = append(r.defaults, "Cookie: "+strings.Join(cookies, "; "))
	}
	c.describeBody(&r)
	if o.Has("I") {
		r.method = http.MethodHead
	}
	r.method = o.Value("X", r.method)
	return r
}

func basicAuthorization(credentials string) string {
	if !strings.Contains(credentials, ":") {
		credentials += ":"
	}
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func (c *client) mustRead(name string) string {
	content, err := c.ReadFile(name)
	if err != nil {
		c.Failure = 26
		c.Fatal("(26) Failed to open %s: %v", name, err)
	}
	return content
}

func (c *client) describeBody(r *request) {
	o, kind := c.o, "application/x-www-form-urlencoded"
	switch {
	case o.Has("T"):
		r.method, r.body = http.MethodPut, c.mustRead(o.Value("T", ""))
		return
	case o.Has("F", "form-string"):
		r.body, kind = c.form()
	case !o.Has("d", "data-raw", "data-binary", "data-urlencode", "json"):
		return
	case o.Has("G"):
		r.query = c.data()
		return
	default:
		if r.body = c.data(); o.Has("json") {
			kind, r.defaults[1] = "application/json", "Accept: application/json"
		}
	}
	r.method, r.defaults = http.MethodPost, append(r.defaults, "Content-Type: "+kind)
}

func (c *client) data() string {
	out, started := proc.Buffer{Budget: c.Budget}, false
	for _, option := range c.o.List {
		if !strings.HasPrefix(option.Name, "data-") && option.Name != "d" && option.Name != "json" {
			continue
		}
		if started && option.Name != "json" {
			out.AddByte('&')
		}
		started = true
		switch name, isFile := strings.CutPrefix(option.Value, "@"); {
		case option.Name == "data-urlencode":
			c.encode(&out, option.Value)
		case !isFile || option.Name == "data-raw":
			out.Add(option.Value)
		case option.Name == "d":
			isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
			for line := range strings.FieldsFuncSeq(c.mustRead(name), isBreak) {
				c.Burn(len(line))
				out.Add(line)
			}
		default:
			out.Add(c.mustRead(name))
		}
	}
	return out.Take()
}

// encode adds a value of --data-urlencode: content, name=content or name@file.
func (c *client) encode(out *proc.Buffer, content string) {
	name, rest, found := strings.Cut(content, "=")
	if !found {
		if name, rest, found = strings.Cut(content, "@"); found {
			rest = c.mustRead(rest)
		}
	}
	if found {
		if content = rest; name != "" {
			out.Add(name + "=")
		}
	}
	for piece := range slices.Chunk(proc.BytesOf(content), 4096) {
		c.Burn(len(piece))
		out.Add(url.QueryEscape(proc.View(piece)))
	}
}

var fileTypes = map[string]string{
	".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
	".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf",
	".xml": "application/xml",
}

func (c *client) form() (body, kind string) {
	out := proc.Buffer{Budget: c.Budget}
	w := multipart.NewWriter(&out)
	quote := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	for _, option := range c.o.List {
		if option.Name != "F" && option.Name != "form-string" {
			continue
		}
		name, content, found := strings.Cut(option.Value, "=")
		if !found {
			c.Fatal("option -F: is badly used here")
		}
		fileName, fileType := "", ""
		if option.Name == "F" {
			content, fileName, fileType = c.formValue(content)
		}
		disposition := `form-data; name="` + quote(name) + `"`
		if fileName != "" {
			disposition += `; filename="` + quote(fileName) + `"`
		}
		header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
		if fileType != "" {
			header.Set("Content-Type", quote(fileType))
		}
		part, _ := w.CreatePart(header) // The buffer never fails.
		_, _ = part.Write(proc.BytesOf(content))
	}
	_ = w.Close()
	return out.Take(), w.FormDataContentType()
}

// formValue reads a value of -F, such as @a.png;type=image/png.
func (c *client) formValue(text string) (content, fileName, fileType string) {
	content, settings, _ := strings.Cut(text, ";")
	if content != "" && (content[0] == '@' || content[0] == '<') {
		name := strings.Trim(content[1:], `"`)
		if content[0] == '@' {
			fileName, fileType = path.Base(name), cmp.Or(fileTypes[path.Ext(name)], "application/octet-stream")
		}
		content = c.mustRead(name)
	}
	for setting := range strings.SplitSeq(settings, ";") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(setting), "="); key {
		case "":
		case "type":
			fileType = value
		case "filename":
			fileName = strings.Trim(value, `"`)
		default:
			c.LacksFlag("-F with ;" + key)
		}
	}
	return content, fileName, fileType
}

// aim sets the address of the first request.
func (t *transfer) aim(address string) *failure {
	if scheme, _, found := strings.Cut(address, "://"); !found || strings.ContainsAny(scheme, "/?") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" && u.Scheme != "file" || strings.Contains(address, " ") {
		return &failure{status: 3, message: "URL using bad/illegal format or missing URL"}
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		t.Lacks("the protocol " + u.Scheme + " in " + t.Name)
	}
	_, afterHost, _ := strings.Cut(address, u.Host)
	if !t.o.Has("g") && strings.ContainsAny(strings.ReplaceAll(afterHost, "[]", ""), "{}[]") {
		t.Lacks("a pattern with {} or [] in a URL of curl (-g turns patterns off)")
	}
	if u.Path = cmp.Or(u.Path, "/"); !t.o.Has("path-as-is") {
		u = u.ResolveReference(u)
	}
	if upload := t.o.Value("T", "-"); upload != "-" && strings.HasSuffix(u.Path, "/") {
		u = u.JoinPath(path.Base(upload))
	}
	if t.query != "" && u.RawQuery != "" {
		u.RawQuery += "&"
	}
	if u.RawQuery += t.query; u.User != nil && !t.o.Has("u") {
		password, _ := u.User.Password()
		t.defaults = append(slices.Clip(t.defaults), basicAuthorization(u.User.Username()+":"+password))
	}
	t.url = u
	return nil
}

func headerName(line string) string {
	return http.CanonicalHeaderKey(strings.TrimSpace(line[:strings.IndexAny(line+":", ":;")]))
}

func without(lines []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return slices.Contains(names, headerName(line))
	})
}

// redirect turns the request to another address. Credentials stay with the origin that they were given for.
func (t *transfer) redirect(next *url.URL) *failure {
	if next.Scheme != "http" && next.Scheme != "https" {
		return &failure{status: 1, message: `Protocol "` + next.Scheme + `" not supported or disabled`}
	}
	if next.Scheme != t.url.Scheme || !strings.EqualFold(next.Host, t.url.Host) {
		private := []string{"Authorization", "Cookie", "Host"}
		t.headers, t.defaults = without(t.headers, private...), without(t.defaults, private...)
	}
	if code := t.response.StatusCode; code == 303 && t.method != http.MethodHead || code < 303 && !t.o.Has("T", "I") {
		t.method, t.body, t.defaults = t.o.Value("X", http.MethodGet), "", without(t.defaults, "Content-Type")
	}
	t.url, next.Path = next, cmp.Or(next.Path, "/")
	return nil
}

// build makes the request for Go's transport, which refuses a method or a header that is not well formed.
func (t *transfer) build() *http.Request {
	address := *t.url
	address.User = nil
	r := &http.Request{Method: t.method, URL: &address, Header: http.Header{"User-Agent": {""}}}
	if t.body != "" {
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(t.body)), int64(len(t.body))
	}
	var given []string
	for _, line := range t.headers {
		t.Hold(200 + len(line))
		given = append(given, headerName(line))
	}
	for _, line := range append(without(t.defaults, given...), t.headers...) {
		name, value, found := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); !found {
			name, found = strings.CutSuffix(strings.TrimSpace(line), ";")
		} else {
			found = value != ""
		}
		switch known := headerName(line); {
		case !found:
		case known == "Host":
			r.Host = value
		case known == "Transfer-Encoding" && r.Body != nil:
			r.ContentLength = -1
		case known == "User-Agent":
			r.Header.Set(known, value)
		case known == "Cookie" || known == "Content-Length" || known == "Transfer-Encoding" || known == "Trailer":
			r.Header.Add(known, value) // The transport knows these only in this spelling.
		default:
			r.Header[name] = append(r.Header[name], value)
		}
	}
	if cookies := append(t.jar.cookiesFor(t.Budget, t.url), r.Header["Cookie"]...); len(cookies) > 0 {
		r.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	return r
}
