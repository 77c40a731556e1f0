// Package web has the commands curl and wget, for HTTP and HTTPS, and nc. Every connection is made by the job's
// Network, so its policy, its private loopback and its secret headers apply as they do to a script.
//
// A request's body is read into memory before anything is dialled. A read of the user's files therefore cuts
// the network off first, and Go's transport, which works in other goroutines, never uses the process.
package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{"curl": curl, "wget": wget, "nc": nc}
}

const curlFlags = "X|request= H|header= A|user-agent= e|referer= u|user= oauth2-bearer= r|range= url= G|get " +
	"d|data|data-ascii= data-raw= data-binary= data-urlencode= json= F|form= form-string= T|upload-file= " +
	"o|output= O|remote-name output-dir= create-dirs D|dump-header= i|include|show-headers I|head w|write-out= " +
	"s|silent S|show-error v|verbose f|fail fail-with-body L|location max-redirs= k|insecure cacert= compressed " +
	"m|max-time= connect-timeout= retry= retry-delay= retry-connrefused retry-all-errors b|cookie= c|cookie-jar= " +
	"g|globoff N|no-buffer no-progress-meter #|progress-bar http1.1 q|disable path-as-is"

// client is one run of curl.
type client struct {
	*proc.Process
	o   *proc.Options
	jar jar
	// headerFile is that of -D, once it is open.
	headerFile *proc.File
}

// transfer is the fetching of one URL, with its redirects.
type transfer struct {
	*client
	request
	// output names the file for the body, or is "-".
	output string

	started             time.Time
	response            *http.Response
	redirects           int
	headerSize, size    int
	connected, answered time.Duration
	failure             *failure
}

func curl(p *proc.Process) {
	p.Failure = 2
	o := p.Options(curlFlags)
	c := &client{Process: p, o: o}
	addresses := append(o.All("url"), o.Operands...)
	if len(addresses) == 0 {
		p.Fatal("no URL specified")
	}
	outputs := slices.DeleteFunc(slices.Clone(o.List), func(o proc.Option) bool {
		return o.Name != "o" && o.Name != "O"
	})
	p.Hold(connectionSize)
	base := c.describe()
	for i, address := range addresses {
		mark := p.Mark()
		t := transfer{client: c, request: base, output: "-", started: time.Now()}
		if t.failure = t.aim(address); t.failure == nil {
			if i < len(outputs) {
				t.chooseOutput(outputs[i])
			}
			t.retry()
		}
		t.conclude()
		p.Release(mark)
	}
	if o.Has("c") {
		c.jar.save(c.create(o.Value("c", "")))
	}
}

func (t *transfer) chooseOutput(option proc.Option) {
	if t.output = option.Value; option.Name == "O" {
		if _, t.output = path.Split(t.url.EscapedPath()); t.output == "" || t.output == "." || t.output == ".." {
			t.Failure = 23
			t.Fatal("(23) Remote file name has no length")
		}
	}
	if t.output != "-" && t.o.Has("output-dir") {
		t.output = proc.Join(t.o.Value("output-dir", ""), t.output)
	}
}

func (c *client) create(name string) *proc.File {
	if name == "-" {
		name = "/dev/stdout"
	} else if c.o.Has("create-dirs") {
		_ = c.FS().MkdirAll(c.Path(path.Dir(name)), 0o750) // Creating the file reports it.
	}
	file, err := c.Create(name)
	if err != nil {
		c.Failure = 23
		c.Fatal("(23) Failed to open the file %s: %v", name, err)
	}
	return file
}

func (t *transfer) conclude() {
	if t.Status = 0; t.failure != nil {
		// The sandbox's own refusal is shown even under -s, since nothing else would tell its remedy.
		if t.Status = t.failure.status; !t.o.Has("s") || t.o.Has("S") || t.failure.refused {
			t.Note("(%d) %s", t.failure.status, t.failure.message)
		}
	}
	if layout := t.o.Value("w", ""); strings.HasPrefix(layout, "@") {
		t.writeOut(t.MustRead(layout[1:]))
	} else {
		t.writeOut(layout)
	}
}

func (t *transfer) retry() {
	first, delay := t.request, time.Second
	for left := t.Int(t.o.Value("retry", "0")); ; left-- {
		again := t.attempt(left > 0)
		if !again {
			return
		}
		if t.failure != nil && (!t.o.Has("s") || t.o.Has("S")) {
			t.Note("(%d) %s", t.failure.status, t.failure.message)
		}
		t.Sleep(cmp.Or(format.Duration(t.Process, t.o.Value("retry-delay", "0")), delay))
		t.request, t.redirects, t.response, delay = first, 0, nil, min(2*delay, 10*time.Minute)
	}
}

// attempt fetches the URL once, and reports whether to try again.
func (t *transfer) attempt(mayRetry bool) (again bool) {
	ctx, cancel := context.WithCancel(t.Context)
	defer cancel()
	if limit := format.Duration(t.Process, t.o.Value("m", "0")); limit > 0 {
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if t.failure = t.follow(ctx); !mayRetry {
		return false
	}
	if t.failure != nil && !t.failure.refused && (t.o.Has("retry-all-errors") ||
		t.failure.status == timedOut || t.failure.status == unresolved ||
		t.failure.status == unreachable && t.o.Has("retry-connrefused")) {
		return true
	}
	return t.response != nil && slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.response.StatusCode)
}

func (t *transfer) follow(ctx context.Context) *failure {
	var output *proc.File
	open := func() *proc.File {
		if output == nil {
			output = t.create(t.output)
		}
		return output
	}
	defer func() {
		if output != nil {
			_ = output.Close()
		}
	}()
	for ; ; t.redirects++ {
		next, failed := t.exchange(ctx, open)
		if next == nil {
			return failed
		}
		if most := t.o.Value("max-redirs", "50"); most != "-1" && t.redirects >= t.Int(most) {
			return &failure{status: 47, message: "Maximum (" + most + ") redirects followed"}
		}
		if failed = t.redirect(next); failed != nil {
			return failed
		}
	}
}

// exchange makes one request. It returns the address to go on to, or else delivers the body.
func (t *transfer) exchange(ctx context.Context, output func() *proc.File) (*url.URL, *failure) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	head, err := t.send(ctx)
	if t.Check(); err != nil {
		return nil, t.explain(ctx, err)
	}
	response := t.response
	defer response.Body.Close()
	t.headerSize += len(head)
	t.trace("< ", head)
	if t.o.Has("b", "c") {
		t.jar.accept(t.Budget, t.url, response.Cookies())
	}
	if t.o.Has("D") {
		if t.headerFile == nil {
			t.headerFile = t.create(t.o.Value("D", ""))
		}
		t.headerFile.Print(head)
	}
	if t.o.Has("i", "I") {
		output().Print(head)
	}
	if next, err := response.Location(); err == nil && t.o.Has("L") && response.StatusCode/100 == 3 {
		return next, nil
	}
	var refusal *failure
	if response.StatusCode >= 400 && t.o.Has("f", "fail-with-body") {
		refusal = &failure{status: 22, message: fmt.Sprint("The requested URL returned error: ", response.StatusCode)}
	}
	if refusal == nil || t.o.Has("fail-with-body") {
		if err := t.receive(output()); err != nil {
			return nil, t.explain(ctx, err)
		}
	}
	return nil, refusal
}

func (t *transfer) receive(output *proc.File) (err error) {
	var body io.Reader = t.Wrap("", t.response.Body)
	if coding := t.response.Header.Get("Content-Encoding"); t.o.Has("compressed") && t.method != http.MethodHead {
		if coding == "gzip" {
			body, err = gzip.NewReader(body)
		} else if coding != "" && coding != "identity" {
			t.Lacks("the content encoding " + coding[:min(len(coding), 20)] + " in curl")
		}
	}
	t.size = 0
	for piece := make([]byte, 32<<10); err == nil; {
		var n int
		n, err = body.Read(piece)
		t.size += n
		t.Burn(n / 2)
		output.Print(proc.View(piece[:n]))
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// trace prints lines under -v.
func (t *transfer) trace(prefix, lines string) {
	if t.o.Has("v") {
		for line := range strings.Lines(lines) {
			t.Log(prefix + line)
		}
	}
}

func (t *transfer) writeOut(layout string) {
	write := t.Print
	for layout != "" {
		t.Burn(20)
		text, rest := layout[:1], layout[1:]
		start, _, closed := strings.Cut(layout[:min(len(layout), 100)], "}")
		switch {
		case strings.HasPrefix(layout, "%%"):
			rest = rest[1:]
		case text == `\` && rest != "" && strings.Contains("nrt", rest[:1]):
			text, rest, _ = format.Escape(rest, format.Printf)
		case closed && (start == "%{stdout" || start == "%{stderr"):
			if text, rest, write = "", layout[len(start)+1:], t.Print; start == "%{stderr" {
				write = t.Log
			}
		case closed && strings.HasPrefix(start, "%{"):
			text, rest = t.variable(start[2:]), layout[len(start)+1:]
		case closed && strings.HasPrefix(start, "%header{"):
			if text, rest = "", layout[len(start)+1:]; t.response != nil {
				text = t.response.Header.Get(start[len("%header{"):])
			}
		}
		write(text)
		layout = rest
	}
}

func (t *transfer) variable(name string) string {
	response, ending := cmp.Or(t.response, &http.Response{}), cmp.Or(t.failure, &failure{})
	switch name {
	case "http_code", "response_code":
		return fmt.Sprintf("%03d", response.StatusCode)
	case "content_type":
		return response.Header.Get("Content-Type")
	case "http_version":
		return cmp.Or(strings.TrimPrefix(response.Proto, "HTTP/"), "0")
	case "method":
		return t.method
	case "url_effective":
		return cmp.Or(t.url, &url.URL{}).String()
	case "redirect_url":
		if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
			return next.String()
		}
		return ""
	case "filename_effective":
		return strings.TrimPrefix(t.output, "-")
	case "errormsg":
		return ending.message
	}
	elapsed := time.Since(t.started)
	if n, ok := map[string]int{
		"size_download": t.size, "size_upload": len(t.body), "size_header": t.headerSize, "exitcode": ending.status,
		"num_redirects": t.redirects, "speed_download": int(float64(t.size) / max(elapsed.Seconds(), 1e-6)),
	}[name]; ok {
		return fmt.Sprint(n)
	}
	duration, ok := map[string]time.Duration{
		"time_total": elapsed, "time_connect": t.connected, "time_starttransfer": t.answered,
	}[name]
	if !ok {
		t.Lacks("the variable " + name + " of curl's -w")
	}
	return fmt.Sprintf("%.6f", duration.Seconds())
}
