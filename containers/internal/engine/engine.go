// Package engine talks to the Docker engine: it finds one, fetches images, starts containers and
// keeps the package store. It is the only importer of the Docker client, and all of its errors
// are *job.Error.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"

	"github.com/jsandbox/jsandbox/job"
)

const (
	pingTimeout = 2 * time.Second
	// An engine that hangs costs each question its whole timeout, so that answer is kept longer.
	answerLife, hangLife = time.Second, 15 * time.Second
)

// Engine is a connection to a Docker engine. It is safe for concurrent use.
type Engine struct {
	client   *client.Client
	settings Settings
	endpoint endpoint

	facts   atomic.Pointer[Facts]
	ulimits atomic.Pointer[[]*container.Ulimit]

	// seen holds a sighting for each host path that has been asked about.
	seen sync.Map
	// copying guards hasModules, which says by volume name whether an image ships modules.
	copying    sync.Mutex
	hasModules map[string]bool
}

// Finder finds the engine, and notices when it comes or goes. It is safe for concurrent use.
type Finder struct {
	Settings Settings

	mu     sync.Mutex
	search *search
	known  map[endpoint]*Engine
}

type search struct {
	done    chan struct{}
	engine  *Engine
	err     error
	expires time.Time
}

// Find returns an engine that answered a moment ago.
func (f *Finder) Find(ctx context.Context) (*Engine, error) {
	f.mu.Lock()
	current := f.search
	if current == nil || !current.expires.IsZero() && time.Now().After(current.expires) {
		current = &search{done: make(chan struct{})}
		f.search = current
		go f.run(current)
	}
	f.mu.Unlock()
	select {
	case <-current.done:
		return current.engine, current.err
	case <-ctx.Done():
		return nil, Canceled()
	}
}

// Forget makes the next Find ask again.
func (f *Finder) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.search = nil
}

// Close releases idle connections.
func (f *Finder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, engine := range f.known {
		_ = engine.client.Close()
	}
}

func (f *Finder) run(s *search) {
	started := time.Now()
	s.engine, s.err = f.first()
	life := answerLife
	if s.err != nil && time.Since(started) >= pingTimeout {
		life = hangLife
	}
	f.mu.Lock()
	s.expires = time.Now().Add(life)
	f.mu.Unlock()
	close(s.done)
}

// first asks all endpoints at once, and takes the best that answers.
func (f *Finder) first() (*Engine, error) {
	endpoints, err := f.Settings.endpoints()
	if err != nil {
		return nil, unavailable(err.Error())
	}
	endpoints = slices.DeleteFunc(endpoints, func(e endpoint) bool {
		socket, isSocket := strings.CutPrefix(e.host, "unix://")
		return len(endpoints) > 1 && isSocket && !exists(socket)
	})
	if len(endpoints) == 0 {
		return nil, unavailable("DOCKER_HOST is not set, and none of the usual sockets exists")
	}
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	engines, answers := make([]*Engine, len(endpoints)), make([]chan error, len(endpoints))
	for i, at := range endpoints {
		answers[i] = make(chan error, 1)
		go func() {
			var err error
			if engines[i], err = f.connect(at); err == nil {
				err = engines[i].ping(ctx)
			}
			answers[i] <- err
		}()
	}
	var reasons []string
	for i, at := range endpoints {
		err := <-answers[i]
		if err == nil {
			return engines[i], nil
		}
		reasons = append(reasons, fmt.Sprintf("%s (%s) %v", at.host, at.origin, err))
	}
	return nil, unavailable(strings.Join(reasons, "; "))
}

func (f *Finder) connect(at endpoint) (*Engine, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if engine := f.known[at]; engine != nil {
		return engine, nil
	}
	if strings.HasPrefix(at.host, "ssh://") {
		return nil, errors.New("is not supported: forward its socket with ssh -L, and name that in DOCKER_HOST")
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 4, IdleConnTimeout: 30 * time.Second}
	if at.certs != "" {
		file := func(name string) string {
			if path := filepath.Join(at.certs, name); exists(path) {
				return path
			}
			return ""
		}
		var err error
		transport.TLSClientConfig, err = tlsconfig.Client(tlsconfig.Options{
			CAFile: file("ca.pem"), CertFile: file("cert.pem"), KeyFile: file("key.pem"),
			InsecureSkipVerify: at.skipVerify, ExclusiveRootPools: true,
		})
		if err != nil {
			return nil, fmt.Errorf("has unusable certificates: %w", err)
		}
	}
	docker, err := client.NewClientWithOpts(
		client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}),
		client.WithHost(at.host),
		client.WithAPIVersionNegotiation(),
	)
	if err != nil {
		return nil, fmt.Errorf("is not a valid address: %w", err)
	}
	if f.known == nil {
		f.known = map[endpoint]*Engine{}
	}
	f.known[at] = &Engine{client: docker, settings: f.Settings, endpoint: at, hasModules: map[string]bool{}}
	return f.known[at], nil
}

func (e *Engine) ping(ctx context.Context) error {
	answer, err := e.client.Ping(ctx)
	switch {
	case err == nil && answer.OSType == "windows":
		return errors.New("runs Windows containers: switch it to Linux containers")
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("did not answer within %v", pingTimeout)
	case errors.Is(err, fs.ErrPermission):
		return errors.New("may not be used by this user: join the docker group, or use rootless Docker")
	case client.IsErrConnectionFailed(err):
		return errors.New("is not running")
	}
	return fmt.Errorf("failed: %w", err)
}

// Host returns the engine's address, and how it was found.
func (e *Engine) Host() (address, origin string) { return e.endpoint.host, e.endpoint.origin }

// Canceled is the error of a wait that its context ended.
func Canceled() *job.Error {
	return job.Errorf(job.CodeCanceled, "the wait for Docker was canceled")
}

func unavailable(why string) *job.Error {
	return job.Errorf(job.CodeDockerUnavailable, "Docker is not running, or cannot be reached: %s.",
		strings.TrimSuffix(why, ".")).
		WithHint("Please start Docker and try again, or set DOCKER_HOST. `jsandbox doctor` shows what was found.")
}

// failure turns an error of the engine into a job's. action completes "Docker could not".
func failure(ctx context.Context, action string, err error) *job.Error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return Canceled()
	case ctx.Err() != nil:
		return job.Errorf(job.CodeDockerUnavailable, "Docker could not %s in time", action)
	case client.IsErrConnectionFailed(err):
		return unavailable("the engine has stopped")
	}
	return job.Errorf(job.CodeDockerUnavailable, "Docker could not %s: %s", action, reason(err))
}

func reason(err error) string {
	return strings.TrimPrefix(err.Error(), "Error response from daemon: ")
}
