package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

// This file makes up for where Podman's copy of Docker's API falls short. Podman's own API is on the same socket.

// podmanUlimits returns the ulimits that Podman is set to give, but for that on core files. Podman 4 forgets them
// for a container that names any, and asks the kernel for a million of each, which some machines refuse.
func (e *Engine) podmanUlimits(ctx context.Context, image *Image, owner string) ([]*container.Ulimit, error) {
	if known := e.ulimits.Load(); known != nil {
		return *known, nil
	}
	var limits []*container.Ulimit
	err := e.withStopped(ctx, image, owner, nil, func(id string) error {
		found, err := e.client.ContainerInspect(ctx, id)
		if err != nil || found.HostConfig == nil {
			return err
		}
		for _, each := range found.HostConfig.Ulimits {
			if each.Name = strings.TrimPrefix(strings.ToLower(each.Name), "rlimit_"); each.Name != "core" {
				limits = append(limits, each)
			}
		}
		e.ulimits.Store(&limits)
		return nil
	})
	return limits, err
}

// withVolumesAsText names volumes in the older form, the only one in which Podman 4 heeds that a volume must not be
// filled from the image.
func withVolumesAsText(host container.HostConfig) *container.HostConfig {
	all := host.Mounts
	host.Mounts = nil
	for _, each := range all {
		switch {
		case each.Type != mount.TypeVolume:
			host.Mounts = append(host.Mounts, each)
		case each.ReadOnly:
			host.Binds = append(host.Binds, each.Source+":"+each.Target+":nocopy,ro")
		default:
			host.Binds = append(host.Binds, each.Source+":"+each.Target+":nocopy")
		}
	}
	return &host
}

// podmanControllers lists the cgroup controllers that containers can have. What Podman says in Docker's terms
// holds only for cgroup version 1, and only for root.
func (e *Engine) podmanControllers(ctx context.Context) ([]string, error) {
	var info struct {
		Host struct{ CgroupControllers []string }
	}
	answer, err := e.askPodman(ctx, http.MethodGet, "info", nil)
	if err == nil {
		err = json.Unmarshal(answer, &info)
	}
	return info.Host.CgroupControllers, err
}

// setPodmanMemory works from Podman 4.3 on. Docker's call for this came with 5.1.
func (e *Engine) setPodmanMemory(ctx context.Context, id string, limit int64) error {
	body := fmt.Appendf(nil, `{"memory":{"limit":%d,"swap":%[1]d}}`, limit)
	_, err := e.askPodman(ctx, http.MethodPost, "containers/"+id+"/update", body)
	return err
}

func (e *Engine) askPodman(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://podman/v4.0.0/libpod/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// The Docker client's dialler knows the socket, and does any TLS itself.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return e.client.Dialer()(ctx) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("got %s from Podman, which must be 4.3 or later: %.300s", response.Status, answer)
	}
	return answer, err
}
