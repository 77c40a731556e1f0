package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jsandbox/jsandbox/internal/configfile"
)

// endpoint is one place where an engine may answer.
type endpoint struct {
	host string
	// origin says how it was found.
	origin string
	// certs is the folder of ca.pem, cert.pem and key.pem. It is empty without TLS.
	certs      string
	skipVerify bool
}

// Settings say where to look for an engine and for the user's Docker configuration.
type Settings struct {
	// Host, if set, is the only place tried.
	Host   string
	Getenv func(string) string
}

func (s Settings) home() string {
	return cmp.Or(s.Getenv("HOME"), s.Getenv("USERPROFILE"), configfile.Home())
}

func (s Settings) configDir() string {
	return cmp.Or(s.Getenv("DOCKER_CONFIG"), filepath.Join(s.home(), ".docker"))
}

// userConfig is what is needed of Docker's config.json.
type userConfig struct {
	CurrentContext string                `json:"currentContext"`
	Auths          map[string]storedAuth `json:"auths"`
	CredsStore     string                `json:"credsStore"`
	CredHelpers    map[string]string     `json:"credHelpers"`
}

// config treats a missing or broken file as an empty one, as the Docker CLI does.
func (s Settings) config() userConfig {
	var config userConfig
	if text, err := os.ReadFile(filepath.Join(s.configDir(), "config.json")); err == nil {
		_ = json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &config)
	}
	return config
}

// endpoints lists the places to try, best first.
func (s Settings) endpoints() ([]endpoint, error) {
	if host := cmp.Or(s.Host, s.Getenv("DOCKER_HOST")); host != "" {
		named := endpoint{host: host, origin: "DOCKER_HOST"}
		if s.Host != "" {
			named.origin = "the configured host"
		}
		if verify := s.Getenv("DOCKER_TLS_VERIFY") != ""; verify || s.Getenv("DOCKER_TLS") != "" {
			named.certs, named.skipVerify = cmp.Or(s.Getenv("DOCKER_CERT_PATH"), s.configDir()), !verify
		}
		return []endpoint{named}, nil
	}
	var found []endpoint
	chosen := s.Getenv("DOCKER_CONTEXT")
	if name := cmp.Or(chosen, s.config().CurrentContext); name != "" && name != "default" {
		current, err := s.context(name)
		switch {
		case err == nil && chosen != "":
			return []endpoint{current}, nil
		case err == nil:
			found = append(found, current)
		case chosen != "":
			return nil, err
		}
	}
	for _, host := range s.usualHosts() {
		found = append(found, endpoint{host: host, origin: "a usual socket"})
	}
	return found, nil
}

func (s Settings) context(name string) (endpoint, error) {
	sum := sha256.Sum256([]byte(name))
	id, contexts := hex.EncodeToString(sum[:]), filepath.Join(s.configDir(), "contexts")
	var meta struct {
		Endpoints map[string]struct {
			Host          string
			SkipTLSVerify bool
		}
	}
	text, err := os.ReadFile(filepath.Join(contexts, "meta", id, "meta.json"))
	if err == nil {
		err = json.Unmarshal(text, &meta)
	}
	docker := meta.Endpoints["docker"]
	if err != nil || docker.Host == "" {
		return endpoint{}, fmt.Errorf("the Docker context %q is not defined in %s", name, contexts)
	}
	found := endpoint{host: docker.Host, origin: fmt.Sprintf("the Docker context %q", name),
		skipVerify: docker.SkipTLSVerify}
	if certs := filepath.Join(contexts, "tls", id, "docker"); exists(certs) {
		found.certs = certs
	}
	return found, nil
}

func (s Settings) usualHosts() []string {
	if runtime.GOOS == "windows" {
		return []string{
			"npipe:////./pipe/docker_engine",
			"npipe:////./pipe/dockerDesktopLinuxEngine",
			"npipe:////./pipe/podman-machine-default",
		}
	}
	home := s.home()
	run := cmp.Or(s.Getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid()))
	sockets := []string{
		"/var/run/docker.sock",
		home + "/.docker/run/docker.sock",
		home + "/.docker/desktop/docker.sock",
		home + "/.colima/default/docker.sock",
		home + "/.config/colima/default/docker.sock",
		home + "/.orbstack/run/docker.sock",
		home + "/.rd/docker.sock",
		run + "/docker.sock",
		run + "/podman/podman.sock",
		"/run/podman/podman.sock",
		home + "/.local/share/containers/podman/machine/podman.sock",
	}
	for i, socket := range sockets {
		sockets[i] = "unix://" + socket
	}
	return sockets
}

// Secrets lists Docker's configuration, and every socket that may lead to an engine.
func (s Settings) Secrets() []string {
	paths := []string{s.configDir(), "/run/docker", "/run/containerd"}
	if certs := s.Getenv("DOCKER_CERT_PATH"); certs != "" {
		paths = append(paths, certs)
	}
	hosts := s.usualHosts()
	if found, _ := s.endpoints(); len(found) > 0 {
		hosts = append(hosts, found[0].host)
	}
	for _, host := range hosts {
		if socket, ok := strings.CutPrefix(host, "unix://"); ok {
			paths = append(paths, socket)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
