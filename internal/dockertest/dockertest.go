// Package dockertest gives tests the Docker engine that is there. A test that finds none is skipped, or fails under
// JSANDBOX_TEST_ALL=1. Each backend gets a store volume of its own, by which its leftover containers are found.
package dockertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/job"
)

// Image returns the image that tests run in: SANDBOX_IMAGE, or else the default.
func Image() string { return cmp.Or(os.Getenv("SANDBOX_IMAGE"), job.DefaultImage) }

// ToolsImage returns SANDBOX_TOOLS_IMAGE, which has Chromium, a compiler and Node's headers. Without one it ends
// the test, as [Missing] does.
func ToolsImage(t testing.TB) string {
	t.Helper()
	image := os.Getenv("SANDBOX_TOOLS_IMAGE")
	if image == "" {
		Missing(t, "SANDBOX_TOOLS_IMAGE is not set: see .ci/private-docker")
	}
	return image
}

// Missing skips a test that lacks something, or fails it under JSANDBOX_TEST_ALL=1.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("JSANDBOX_TEST_ALL") == "1" {
		t.Fatalf("JSANDBOX_TEST_ALL=1, but the test cannot run: %s", fmt.Sprintf(format, args...))
	}
	t.Skipf("skipped: %s", fmt.Sprintf(format, args...))
}

// Require ends the test, as [Missing] does, unless an engine answers and holds [Image].
func Require(t testing.TB) {
	t.Helper()
	Backend(t, containers.Options{})
}

// Backend is like [Require], and returns a backend that is closed when the test ends. Unless the
// options name a store volume it has one of its own, which is removed then too.
func Backend(t testing.TB, options containers.Options) *containers.Backend {
	t.Helper()
	if options.StoreVolume == "" {
		options.StoreVolume = Volume(t)
	}
	backend, err := containers.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	driver := backend.BackendDriver().(interface {
		HasImage(ctx context.Context, image string) (bool, error)
	})
	if held, err := driver.HasImage(t.Context(), Image()); err != nil {
		Missing(t, "%v", err)
	} else if !held {
		Missing(t, "Docker does not hold %s: pull it, or set SANDBOX_IMAGE", Image())
	}
	return backend
}

// Volume names a store volume of the test's own. When the test ends it is removed, and the test
// fails if a container that uses it stays.
func Volume(t testing.TB) string {
	name := "jsandbox-test-" + strings.ToLower(rand.Text())
	t.Cleanup(func() { AwaitNoContainers(t, name) })
	return name
}

// AwaitNoContainers waits until no container uses a store volume, and removes that.
func AwaitNoContainers(t testing.TB, volume string) {
	t.Helper()
	backend, err := containers.New(containers.Options{StoreVolume: volume})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := backend.Prune(context.Background())
		if refusal, ok := errors.AsType[*job.Error](err); !ok || refusal.Code != job.CodeBusy {
			return
		}
		if time.Now().After(deadline) {
			t.Errorf("a container was left behind: %v", err)
			return
		}
	}
}
