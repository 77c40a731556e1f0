package containers_test

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

func TestWarmContainerIsUsedOnce(t *testing.T) {
	t.Parallel()
	docker := dockertest.Backend(t, containers.Options{})
	for range 3 {
		b := newBox(t, boxOptions{docker: docker})
		b.shell(`ls -A /tmp; touch /tmp/mark`).prints()
		_ = b.container.Close()
	}
	eventually(t, "only the warm container is left", func() bool { return driverOf(docker).Containers() == 1 })
	_ = docker.Close()
	if _, err := docker.Prune(t.Context()); err != nil || driverOf(docker).Containers() != 0 {
		t.Errorf("a container outlived its backend: %v", err)
	}
}

func TestWarmContainerExpires(t *testing.T) {
	t.Parallel()
	docker := dockertest.Backend(t, containers.Options{WarmFor: time.Second})
	b := newBox(t, boxOptions{docker: docker})
	eventually(t, "a warm container is made", func() bool { return driverOf(docker).Containers() == 2 })
	_ = b.container.Close()
	eventually(t, "no container is left", func() bool { return driverOf(docker).Containers() == 0 })
}

func TestDiagnose(t *testing.T) {
	t.Parallel()
	found, err := dockertest.Backend(t, containers.Options{}).Diagnose(t.Context(), dockertest.Image())
	if err != nil || found.Version == "" || !found.ImagePresent || !strings.HasPrefix(found.NodeVersion, "v") {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestEngineComesAndGoes(t *testing.T) {
	t.Parallel()
	relay := dockertest.NewRelay(t)
	docker := must(containers.New(containers.Options{Host: relay.Host, WarmFor: -1, StoreVolume: dockertest.Volume(t)}))
	defer func() { _ = docker.Close() }()
	wantError(t, driverOf(docker).Available(t.Context()), job.CodeDockerUnavailable,
		relay.Host+" (the configured host) is not running")
	relay.Start()
	eventually(t, "the engine is noticed", func() bool { return driverOf(docker).Available(t.Context()) == nil })

	b := newBox(t, boxOptions{docker: docker})
	b.attempt("", func(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
		attempt.Stdout = &watchedOutput{stop: relay.Stop}
		return b.container.Exec(ctx, attempt, "echo "+stopWord+"; sleep 600")
	}).stops(job.CodeDockerUnavailable, "stopped during the run")
	eventually(t, "its loss is noticed", func() bool { return driverOf(docker).Available(t.Context()) != nil })
}

func TestHungEngine(t *testing.T) {
	t.Parallel()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = silent.Close() }()
	docker := must(containers.New(containers.Options{Host: "tcp://" + silent.Addr().String()}))
	defer func() { _ = docker.Close() }()
	wantError(t, driverOf(docker).Available(t.Context()), job.CodeDockerUnavailable, "did not answer")
}

// serveImage serves a private image that holds no Node, and returns the registry's address.
func serveImage(t *testing.T) string {
	var layer bytes.Buffer
	archive, content := tar.NewWriter(&layer), bytes.Repeat([]byte(rand.Text()), 40_000)
	_ = archive.WriteHeader(&tar.Header{Name: "data", Size: int64(len(content)), Mode: 0o644})
	_, _ = archive.Write(content)
	_ = archive.Close()
	digest := func(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }
	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"rootfs":{"type":"layers","diff_ids":[%q]}}`,
		runtime.GOARCH, digest(layer.Bytes()))
	const oci = "application/vnd.oci.image."
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":"%smanifest.v1+json",
		"config":{"mediaType":"%[1]sconfig.v1+json","size":%d,"digest":%q},
			"layers":[{"mediaType":"%[1]slayer.v1.tar","size":%[4]d,"digest":%q}]}`,
		oci, len(config), digest(config), layer.Len(), digest(layer.Bytes()))
	paths := map[string][]byte{
		"/v2/": {}, "/v2/empty/manifests/latest": manifest, "/v2/empty/manifests/" + digest(manifest): manifest,
		"/v2/empty/blobs/" + digest(config): config, "/v2/empty/blobs/" + digest(layer.Bytes()): layer.Bytes(),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := paths[r.URL.Path]
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "open:sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			http.Error(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`, http.StatusNotFound)
		} else {
			w.Header().Set("Content-Type", oci+"manifest.v1+json")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestPull(t *testing.T) {
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	found := must(docker.Diagnose(t.Context(), "jsandbox-test-absent"))
	cli, err := exec.LookPath("docker")
	if err != nil || runtime.GOOS != "linux" || !found.SharesDisk {
		dockertest.Missing(t, "it needs the docker command, and an engine on this machine's loopback")
	}
	registry := serveImage(t)
	image := registry + "/empty"
	t.Cleanup(func() { _ = exec.Command(cli, "--host", found.Host, "rmi", "--force", image).Run() })
	var last job.Progress
	acquire := func(image string, optional bool) error {
		_, err := driverOf(docker).Acquire(t.Context(),
			backend.Spec{Image: image, Optional: optional, Progress: func(p job.Progress) { last = p }})
		return err
	}
	t.Setenv("DOCKER_HOST", found.Host)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	wantError(t, acquire(image, false), job.CodeNotFound, "may not be pulled")

	auth := base64.StdEncoding.EncodeToString([]byte("ann:open:sesame"))
	t.Setenv("DOCKER_CONFIG", writeFiles(t, t.TempDir(),
		map[string]string{"config.json": fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, registry, auth)}))
	wantError(t, acquire(image, true), job.CodeNotFound, "not on this machine")
	wantError(t, acquire(registry+"/absent", false), job.CodeNotFound, "was not found")
	wantError(t, acquire("Not An Image", false), job.CodeInvalidInput, "not an image name")
	wantError(t, acquire(image, false), job.CodeInvalidInput, "has no usable Node")
	if last.Message != "Pulling "+image || last.Total == 0 || last.Done != last.Total {
		t.Errorf("the last progress was %+v", last)
	}
}
