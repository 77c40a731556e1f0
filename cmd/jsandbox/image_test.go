package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/dockertest"
)

func docker(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(succeed(t, exec.Command("docker", args...)))
}

// buildImage builds the real Dockerfile without pulling or downloading: its builder is the test
// image with this machine's Go, and the modules are vendored.
func buildImage(t *testing.T) string {
	t.Helper()
	image := "jsandbox-test-" + strings.ToLower(rand.Text())
	builder := image + "-builder"
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", "--force", image, image+"-stage", builder).Run() })
	script := exec.Command("bash", "-euo", "pipefail", "-c", `
		mkdir "$DIR/source" "$DIR/builder"
		git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C
			"$DIR/source"
		go mod vendor -o "$DIR/source/vendor"
		cd "$DIR/builder"
		tar -c -h -C "$(go env GOROOT)" --exclude=./test --exclude=./api --exclude=./src/cmd --exclude=testdata .
			>go.tar
		cp /etc/ssl/certs/ca-certificates.crt .
		printf '%s\n' "FROM $BASE" 'USER root' 'ADD go.tar /usr/local/go' 'COPY ca-certificates.crt /etc/ssl/certs/' \
			'ENV PATH=/usr/local/go/bin:$PATH HOME=/tmp' >Dockerfile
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
		t.Skip("skipped: it needs Docker and nginx, and takes minutes; set JSANDBOX_TEST_ALL=1")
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
				"console.log(require('child_process').execSync('printf shell') + '')"),
			`"stdout":"shell\n"`, `"backend":"docker"`)
	})
	t.Run("two replicas behind nginx", func(t *testing.T) { testReplicas(t, image) })
}

func testReplicas(t *testing.T, image string) {
	const token = "secret"
	var names, addresses []string
	for range 2 {
		// As deploy/compose.yaml runs it.
		name := docker(t, "run", "--detach", "--publish", "127.0.0.1::8080", "--env", "SANDBOX_TOKEN="+token,
			"--memory", "2g",
			"--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges:true", "--tmpfs", "/tmp",
			"--volume", "/home/jsandbox/cache",
			image, "serve", "--listen", ":8080")
		t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", "--volumes", name).Run() })
		address := docker(t, "port", name, "8080")
		awaitHealthy(t, address)
		names, addresses = append(names, name), append(addresses, address)
	}
	url := "http://" + launchNginx(t, addresses) + "/mcp"

	session := connect(t, overHTTP(url, token, http.DefaultTransport))
	for range 40 {
		wantAll(t, runScript(t, session, hello), `output:\nhello\n`)
	}
	for _, name := range names {
		wantAll(t, finish(t, exec.Command("docker", "logs", name)).stderr, `"tool":"run_js_ephemeral","outcome":"ok"`)
	}

	// A client that has a session id keeps to the replica of its sandbox. Another is told why not.
	header := http.Header{"Authorization": {"Bearer " + token}}
	send := func(url, message string) string {
		body, answered, err := post(t.Context(), http.DefaultClient, url, message, header)
		if err != nil {
			t.Fatal(err)
		}
		if id := answered.Get("Mcp-Session-Id"); id != "" {
			header.Set("Mcp-Session-Id", id)
		}
		return body
	}
	send(url, initializeLine)
	id := regexp.MustCompile(`js-sbx-[^"]+`).FindString(send(url,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"sandbox_initialize"}}`))
	inSession := strings.Replace(runLine(hello), `"run_js_ephemeral","arguments":{`,
		`"run_js","arguments":{"container_id":"`+id+`",`, 1)
	for range 10 {
		wantAll(t, send(url, inSession), `output:\nhello\n`)
	}
	wantAll(t, send("http://"+addresses[0]+"/mcp", inSession)+send("http://"+addresses[1]+"/mcp", inSession),
		`output:\nhello\n`, "not_found", "replica")

	docker(t, "stop", names[0])
	if status := docker(t, "wait", names[0]); status != "0" {
		t.Errorf("a stopped replica exited with %s", status)
	}
	for range 10 {
		wantAll(t, runScript(t, session, hello), `output:\nhello\n`)
	}
}

// launchNginx runs deploy/nginx.conf on loopback in front of replicas, and returns its address.
func launchNginx(t *testing.T, replicas []string) string {
	t.Helper()
	site, err := os.ReadFile("../../deploy/nginx.conf")
	if err != nil {
		t.Fatal(err)
	}
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, dir := spare.Addr().String(), t.TempDir()
	_ = spare.Close()
	save(t, dir, "nginx.conf",
		fmt.Sprintf("daemon off; master_process off; pid nginx.pid; events {} http { access_log off; %s }",
			strings.NewReplacer("jsandbox:8080", strings.Join(replicas, "; server "), "listen 8080",
				"listen "+address).Replace(string(site))))
	cmd := exec.Command("nginx", "-p", dir, "-e", "error.log", "-c", filepath.Join(dir, "nginx.conf"))
	launch(t, cmd)
	awaitHealthy(t, address)
	return address
}

func awaitHealthy(t *testing.T, address string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get("http://" + address + "/healthz"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatalf("%s never became healthy", address)
}
