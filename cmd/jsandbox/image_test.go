package main

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/dockertest"
)

func docker(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(succeed(t, exec.Command("docker", args...)))
}

// buildImage builds the real Dockerfile without pulling or downloading: its builder is the test
// image with this machine's Go, and the modules are vendored. The builder also has the packages that
// this machine has compiled, which saves minutes. Go uses only those whose inputs are the same.
func buildImage(t *testing.T) string {
	t.Helper()
	image := "jsandbox-test-" + strings.ToLower(rand.Text())
	builder := image + "-builder"
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", "--force", image, image+"-stage", builder).Run() })
	script := exec.Command("bash", "-euo", "pipefail", "-c", `
		mkdir "$DIR/source" "$DIR/builder"
		git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read |
			tar -x -C "$DIR/source"
		go mod vendor -o "$DIR/source/vendor"
		CGO_ENABLED=0 go list -trimpath -deps -export -f '{{.Export}}' ./cmd/jsandbox |
			grep -o '../[^/]*$' >"$DIR/objects"
		cd "$(go env GOCACHE)"
		grep -rlF --include='*-a' -f <(cut -c 4-67 "$DIR/objects") . >"$DIR/actions"
		tar -c -T "$DIR/objects" -T "$DIR/actions" >"$DIR/builder/cache.tar"
		cd "$DIR/builder"
		tar -c -h -C "$(go env GOROOT)" --exclude=./test --exclude=./api --exclude=./src/cmd --exclude=testdata . \
			>go.tar
		cp /etc/ssl/certs/ca-certificates.crt .
		printf '%s\n' "FROM $BASE" 'USER root' 'ADD go.tar /usr/local/go' 'COPY ca-certificates.crt /etc/ssl/certs/' \
			'ADD cache.tar /tmp/.cache/go-build' 'ENV PATH=/usr/local/go/bin:$PATH HOME=/tmp' >Dockerfile
		docker build --force-rm --tag "$BUILDER" .
		build() { docker build --force-rm --network none --build-arg BUILDER="$BUILDER" "$@" "$DIR/source"; }
		build --target build --tag "$IMAGE-stage" # Named, so that it can be removed.
		build --tag "$IMAGE"`)
	script.Dir = "../.."
	script.Env = append(os.Environ(), "DIR="+t.TempDir(), "BASE="+dockertest.Image(), "BUILDER="+builder,
		"IMAGE="+image)
	succeed(t, script)
	return image
}

func TestImage(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("skipped: it needs Docker, and takes minutes; set JSANDBOX_TEST_ALL=1")
	}
	dockertest.Require(t)
	image := buildImage(t)
	if user := docker(t, "image", "inspect", "--format", "{{.Config.User}}", image); user != "65532:65532" {
		t.Errorf("the image runs as %q", user)
	}

	t.Run("stdio without a socket", func(t *testing.T) {
		cmd := exec.Command("docker", "run", "-i", "--rm", "--network", "none", "-e", "FILES_DIR=/files", image,
			"stdio")
		session := connect(t, &mcp.CommandTransport{Command: cmd})
		wantAll(t, runScript(t, session, "require('fs').writeFileSync('a.txt', 'A')"), `"jsandbox/backend":"wasm"`,
			"file:///files/a.txt")
	})
	t.Run("with a socket", func(t *testing.T) {
		socket := engineSocket()
		group := strings.TrimSpace(succeed(t, exec.Command("stat", "-c", "%g", socket)))
		wantAll(t,
			docker(t, "run", "--rm", "--network", "none", "-v", socket+":/var/run/docker.sock", "--group-add", group,
				image, "run", "--json", "--image", dockertest.Image(), "-e",
				"console.log(require('child_process').execSync('ldd --version >/dev/null 2>&1; printf shell') + '')"),
			`"stdout":"shell\n"`, `"backend":"docker"`)
	})
	t.Run("serving as deploy/compose.yaml runs it", func(t *testing.T) {
		name := docker(t, "run", "--detach", "--publish", "127.0.0.1::8080", "--env", "SANDBOX_TOKEN=secret",
			"--memory", "2g", "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges:true",
			"--tmpfs", "/tmp", "--volume", "/home/jsandbox/cache",
			image, "serve", "--listen", ":8080", "--peers", "localhost:8080")
		t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", "--volumes", name).Run() })
		address := docker(t, "port", name, "8080")
		awaitHealthy(t, address)
		session := connect(t, overHTTP("http://"+address+"/mcp", "secret", http.DefaultTransport))
		wantAll(t, runScript(t, session, hello), `output:\nhello\n`)
		docker(t, "stop", name)
		if status := docker(t, "wait", name); status != "0" {
			t.Errorf("a stopped replica exited with %s", status)
		}
	})
}
