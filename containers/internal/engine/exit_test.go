package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"testing"
	"time"
)

// A real engine shares this machine's clock, so one that is an hour off is played here.
func TestExitCauseGoesByTheEnginesClock(t *testing.T) {
	for _, test := range []struct {
		skew, killedAgo time.Duration
		want            bool
	}{{time.Hour, time.Second, true}, {-time.Hour, time.Second, true}, {time.Hour, time.Minute, false}} {
		now := time.Now().Add(test.skew)
		killed := float64(now.Add(-test.killedAgo).Unix())
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			since, _ := strconv.ParseFloat(r.FormValue("since"), 64)
			until, _ := strconv.ParseFloat(r.FormValue("until"), 64)
			switch route := path.Base(r.URL.Path); {
			case route == "info":
				_, _ = fmt.Fprintf(w, `{"SystemTime": %q}`, now.Format(time.RFC3339Nano))
			case route == "events" && since <= killed && killed <= until:
				_, _ = fmt.Fprint(w, `{"Type": "container", "Action": "oom"}`)
			}
		}))
		t.Cleanup(server.Close)
		engine, err := new(Finder).connect(endpoint{host: "tcp://" + server.Listener.Addr().String()})
		if err != nil {
			t.Fatal(err)
		}
		got, engineErr := (&Instance{engine: engine, id: "gone"}).ExitCause(time.Now().Add(-time.Hour))
		if got != test.want || engineErr != nil {
			t.Errorf("%+v: out of memory is %v, with the error %v", test, got, engineErr)
		}
	}
}
