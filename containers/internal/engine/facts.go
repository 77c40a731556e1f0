package engine

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"
)

// Facts describe an engine.
type Facts struct {
	Version, APIVersion string
	CPUs                int
	Rootless, Podman    bool
	// Local reports that the engine may see this machine's disk at the same paths. [Engine.Sees] tells for each.
	Local bool
	// Native reports that the engine runs on this machine's own kernel, and not in a virtual machine.
	Native bool
	// DeniesUserNamespaces reports that a container cannot make itself root over its own files.
	DeniesUserNamespaces bool
	// Unenforced names the limits that the engine's kernel cannot apply.
	Unenforced []string
}

const memoryLimit, cpuLimit, processLimit = "memory", "CPU", "process"

func (f *Facts) enforces(limit string) bool { return !slices.Contains(f.Unenforced, limit) }

// Facts asks the engine about itself, once.
func (e *Engine) Facts(ctx context.Context) (*Facts, error) {
	if known := e.facts.Load(); known != nil {
		return known, nil
	}
	facts, err := e.describe(ctx)
	if err != nil {
		return nil, failure(ctx, "describe itself", err)
	}
	e.facts.Store(facts)
	return facts, nil
}

func (e *Engine) describe(ctx context.Context) (*Facts, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil {
		return nil, err
	}
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return nil, err
	}
	host := e.endpoint.host
	// A server in a container sees other paths than its engine does, unless the engine is in there too.
	name, _ := os.Hostname()
	inContainer := (exists("/.dockerenv") || exists("/run/.containerenv")) && name != info.Name
	facts := &Facts{
		Version:    info.ServerVersion,
		APIVersion: e.client.ClientVersion(),
		CPUs:       info.NCPU,
		Rootless:   slices.Contains(info.SecurityOptions, "name=rootless"),
		Local:      strings.HasPrefix(host, "npipe:") || strings.HasPrefix(host, "unix:") && !inContainer,
		Podman: slices.ContainsFunc(version.Components, func(part types.ComponentVersion) bool {
			return strings.HasPrefix(part.Name, "Podman")
		}),
	}
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	facts.Native = facts.Local && name == info.Name && strings.TrimSpace(string(kernel)) == info.KernelVersion
	// Docker's own seccomp profile does that. Podman's, which it too calls the default, does not.
	facts.DeniesUserNamespaces = !facts.Rootless && !facts.Podman &&
		slices.ContainsFunc(info.SecurityOptions, func(option string) bool {
			return option == "name=seccomp,profile=default" || option == "name=seccomp,profile=builtin"
		})
	enforced := []bool{info.MemoryLimit, info.CPUCfsQuota, info.PidsLimit}
	if facts.Podman {
		facts.Version = "Podman " + facts.Version
		controllers, err := e.podmanControllers(ctx)
		if err != nil {
			return nil, err
		}
		for i, controller := range []string{"memory", "cpu", "pids"} {
			enforced[i] = slices.Contains(controllers, controller)
		}
	}
	for i, limit := range []string{memoryLimit, cpuLimit, processLimit} {
		if !enforced[i] {
			facts.Unenforced = append(facts.Unenforced, limit)
		}
	}
	return facts, nil
}
