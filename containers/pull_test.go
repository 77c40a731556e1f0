package containers_test

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

// serveImage serves a private image that holds no Node, and returns the registry's address. It calls
// beforeLayer for each download of the image's content.
func serveImage(t *testing.T, beforeLayer func()) string {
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
		} else if strings.HasPrefix(r.URL.Path, "/v2/limited/") {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = fmt.Fprint(w, `{"errors":[{"code":"TOOMANYREQUESTS","message":"pull rate limit"}]}`)
		} else if !found {
			http.Error(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`, http.StatusNotFound)
		} else {
			if r.Method == http.MethodGet && len(body) == layer.Len() {
				beforeLayer()
			}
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
	if runtime.GOOS != "linux" || !found.SharesDisk {
		dockertest.Missing(t, "it needs an engine on this machine's loopback")
	}
	impatient, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var downloads atomic.Int64
	gaveUp := make(chan struct{})
	release := sync.OnceFunc(func() { close(gaveUp) })
	defer release()
	registry := serveImage(t, func() {
		downloads.Add(1)
		giveUp()
		<-gaveUp
	})
	image := registry + "/empty"
	removeImageLater(t, image)
	var last job.Progress
	acquire := func(ctx context.Context, image string, optional bool) error {
		_, err := driverOf(docker).Acquire(ctx,
			backend.Spec{Image: image, Optional: optional, Progress: func(p job.Progress) {
				last = p
				if ctx != impatient && downloads.Load() > 0 {
					release()
				}
			}})
		return err
	}
	configure := func(config string) {
		t.Setenv("DOCKER_CONFIG", writeFiles(t, t.TempDir(), map[string]string{"config.json": config}))
	}
	t.Setenv("DOCKER_HOST", found.Host)
	configure(`{}`)
	wantError(t, acquire(t.Context(), image, false), job.CodeNotFound, "may not be pulled")
	configure(`{"credsStore":"jsandbox-test-absent"}`)
	wantError(t, acquire(t.Context(), image, false), job.CodeNotFound, "docker-credential-jsandbox-test-absent failed")

	auth := base64.StdEncoding.EncodeToString([]byte("ann:open:sesame"))
	configure(fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, registry, auth))
	wantError(t, acquire(t.Context(), image, true), job.CodeNotFound, "not on this machine")
	wantError(t, acquire(t.Context(), registry+"/absent", false), job.CodeNotFound, "was not found")
	wantError(t, acquire(t.Context(), registry+"/limited", false), job.CodeBusy, "limits how often")
	wantError(t, acquire(t.Context(), "Not An Image", false), job.CodeInvalidInput, "not an image name")
	stopped := httptest.NewServer(nil)
	stopped.Close()
	wantError(t, acquire(t.Context(), stopped.Listener.Addr().String()+"/empty", false), job.CodeNotFound,
		"cannot reach its registry")

	wantError(t, acquire(impatient, image, false), job.CodeCanceled, "")
	wantError(t, acquire(t.Context(), image, false), job.CodeInvalidInput, "has no usable Node")
	if downloads.Load() != 1 {
		t.Errorf("the image was downloaded %d times", downloads.Load())
	}
	// Podman does not always tell of the bytes of a quick download.
	isCounted := last.Total > 0 || strings.HasPrefix(found.Version, "Podman")
	if last.Message != "Pulling "+image || !isCounted || last.Done != last.Total {
		t.Errorf("the last progress was %+v", last)
	}
}
