package shell_test

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func serveSamples(w http.ResponseWriter, r *http.Request) {
	w.Header()["Date"] = nil
	switch query := r.URL.Query(); r.URL.Path {
	case "/status":
		code, _ := strconv.Atoi(query.Get("code"))
		if w.Header()["x-lower"] = []string{"a"}; query.Has("to") {
			w.Header().Set("Location", query.Get("to"))
		}
		w.WriteHeader(code)
		fmt.Fprintln(w, "status", code)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/login":
		http.SetCookie(w, &http.Cookie{Name: "id", Value: "7", Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/echo", http.StatusFound)
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprintln(compressed, "expanded")
		_ = compressed.Close()
	case "/never":
		<-r.Context().Done()
	case "/endless":
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("line\n", 1000))
		}
	case "/form":
		parts, err := r.MultipartReader()
		for err == nil {
			part, end := parts.NextPart()
			if err = end; err == nil {
				content, _ := io.ReadAll(part)
				fmt.Fprintf(w, "%s %s %s %q\n", part.FormName(), part.FileName(), part.Header["Content-Type"], content)
			}
		}
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %q\n", r.Method, r.RequestURI, body)
		for _, name := range strings.Fields("Accept Authorization Content-Type Cookie Range Referer X-A") {
			fmt.Fprint(w, r.Header[name])
		}
		fmt.Fprintln(w)
	}
}

// outside stands for the network: every name has one public address, and every dial leads to one server.
type outside struct {
	server         *httptest.Server
	lookups, dials atomic.Int32
}

func newOutside(t *testing.T, start func(*httptest.Server)) *outside {
	o := &outside{server: httptest.NewUnstartedServer(http.HandlerFunc(serveSamples))}
	o.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(o.server)
	t.Cleanup(o.server.Close)
	return o
}

func (o *outside) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	o.lookups.Add(1)
	switch host {
	case "missing.example.com":
		return nil, errors.New("no such host")
	case "inner.example.com":
		return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
}

func (o *outside) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	o.dials.Add(1)
	return new(net.Dialer).DialContext(ctx, network, o.server.Listener.Addr().String())
}

func (o *outside) connect(t *testing.T, s *sandbox, config netpolicy.Config) {
	config.Resolver, config.Dialer = o, o
	network, err := netpolicy.New(config)
	must(t, err)
	t.Cleanup(func() { _ = network.Close() })
	network.ExpectServers()
	s.Network = network
}

func TestCurlGivesWhatCurlGives(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "curl", "wget")
	o := newOutside(t, (*httptest.Server).Start)
	address := o.server.Listener.Addr().String()
	for _, script := range []string{
		`c $u; c "$u/a/../b?x=1#f" $u/two; c -X DELETE -H 'X-A: 1' -H 'x-a: 2' -H Accept: -u a:b -e r -r 0-1 $u`,
		`c -d a=1 -d @open $u; c --data-binary @open -H 'Content-Type: x/y' $u; c --json '{"a":1}' -X PUT $u`,
		`c --data-raw @x $u; c -G --data-urlencode 'q=a&b' -d n=1 "$u?z"; echo in | c -d @- $u; c -T open $u/up/`,
		`c -F a=1 -F f=@fruit.txt -F 'g=@open;type=x/y;filename=n' -F 'h=<open' --form-string s=@x $u/form`,
		`c -i "$u/status?code=404"; c -I $u; c -D - -o out $u; c -O $u/name.txt; c --create-dirs -o void/o $u`,
		`c -f "$u/status?code=500"; echo $?; c -S --fail-with-body "$u/status?code=400"; echo $?`,
		`c -w '%{http_code} %{size_download} %{content_type} %{redirect_url}%%\n' "$u/status?code=302&to=/x"`,
		`for n in 301 303 307; do c -iL -d a -u a:b -w '%{num_redirects}' "$u/status?code=$n&to=/to"; done`,
		`c -L --max-redirs 2 $u/loop; echo $?; c -m 0.05 -w '%{http_code}' $u/never; echo $?; c 'http://'; echo $?`,
		`c -L -c jar $u/login; c -b jar $u; c -b 'a=1' $u; grep -c id jar; rm jar; c --compressed $u/gzip`,
		`c $u/endless | head -2; c -g "$u/?a[b]={c}"; c -So no/dir $u; echo $?`,
		`wget -qO- --header 'X-A: 1' --post-data a $u; wget -q $u/f $none; wget -q $u/f; wget -q $u/status?code=404
			echo $?`,
	} {
		compare(t, sampleTree, `c() { curl -s "$@"; }; u=`+address+"; "+script, func(s *sandbox) {
			o.connect(t, s, netpolicy.Config{Allow: []string{address}})
		})
	}
}

func TestCurlObeysTheNetworkPolicy(t *testing.T) {
	t.Parallel()
	cut := &netpolicy.Cutoff{}
	cut.Cut(job.Errorf(job.CodePermission, "The network has been cut off."))
	public, one := netpolicy.Config{Allow: []string{"public"}}, netpolicy.Config{Allow: []string{"a.example.com"}}
	secret := netpolicy.Config{Allow: []string{"public"}, Headers: []job.SecretHeader{
		{Host: "http://a.example.com", Name: "X-A", Value: "the-secret"},
	}}
	const away = `-L 'a.example.com/status?code=302&to=http://b.example.com/'`
	for _, c := range []struct {
		config         netpolicy.Config
		args, want     string
		status         int
		lookups, dials int32
	}{
		{netpolicy.Config{}, "a.example.com", `run again with "a.example.com:80"`, 7, 0, 0},
		{public, "inner.example.com", "not a public address", 7, 1, 0},
		{public, "-S missing.example.com", "Could not resolve host", 6, 1, 0},
		{public, "--retry 3 --retry-all-errors inner.example.com", "Requires net access", 7, 1, 0},
		{public, "-S --retry 1 --retry-delay 0.01 --retry-connrefused localhost:81", "server\ncurl: (7) Fail", 7, 0, 0},
		{one, away, `net access to "b.example.com:80"`, 7, 1, 1},
		{one, `-SL 'a.example.com/status?code=302&to=file:///a'`, `Protocol "file"`, 1, 1, 1},
		{one, `-S -H $'X-A: 1\r\nX-B: 2' a.example.com`, "invalid header", 56, 0, 0},
		{public, "-u a:b -H 'Cookie: a=1' " + away, "[*/*][][][][][][]\n", 0, 2, 2},
		{secret, "a.example.com", "[**********]\n", 0, 1, 1},
		{secret, away, "[][][]\n", 0, 2, 2},
		{netpolicy.Config{Allow: []string{"public"}, Cutoff: cut}, "a.example.com", "cut off", 7, 0, 0},
	} {
		o, s := newOutside(t, (*httptest.Server).Start), newSandbox(t, workspace.Config{})
		o.connect(t, s, c.config)
		got := s.run("curl -s " + c.args + " 2>&1")
		if !strings.Contains(got.stdout, c.want) || got.status != c.status || o.lookups.Load() != c.lookups ||
			o.dials.Load() != c.dials {
			t.Errorf("%s: got %+v after %d look-ups and %d dials", c.args, got, o.lookups.Load(), o.dials.Load())
		}
	}
}

func TestCurlChecksCertificates(t *testing.T) {
	t.Parallel()
	o, s := newOutside(t, (*httptest.Server).StartTLS), newSandbox(t, workspace.Config{})
	o.connect(t, s, netpolicy.Config{Allow: []string{"public"}})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: o.server.Certificate().Raw})
	s.files().plant(t, workDir, tree{"ca.pem": string(authority)})
	got := s.run(`for a in https://example.com '-k https://example.com' '--cacert ca.pem https://example.com' \
		'--cacert ca.pem https://example.org'; do curl -so /dev/null -w '%{http_code} %{exitcode},' $a; done`)
	if want := "000 60,200 0,200 0,000 60,"; got.stdout != want {
		t.Errorf("got %+v, want %s", got, want)
	}
}
