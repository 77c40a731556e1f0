package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
)

// maxRemembered bounds the tarball addresses that a mirror keeps between requests.
const maxRemembered = 20_000

// mirror is the registry as a container sees it. Of a request it passes on only a valid package
// name, so a guest cannot use the host's token for anything but reading permitted packages.
type mirror struct {
	client *Client
	slots  chan struct{} // bounds the documents in memory and the tarballs on disk

	mu       sync.Mutex
	tarballs map[string]string // by name@version, of permitted versions only
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, rest := splitPackagePath(r.URL.Path)
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuse(w, http.StatusMethodNotAllowed, "the sandbox's registry is read-only")
	case r.URL.Path == "/-/ping":
		sendJSON(w, struct{}{})
	case !resolve.ValidName(name):
		refuse(w, http.StatusNotFound, "the sandbox's registry serves only packages")
	case m.client.configErr != nil:
		refuse(w, http.StatusBadGateway, "the host's npm configuration is broken")
	default:
		if err := m.client.rules.CheckName(name); err != nil {
			refuse(w, http.StatusForbidden, err.Error())
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), m.client.options.Timeout)
		defer cancel()
		select {
		case m.slots <- struct{}{}:
			defer func() { <-m.slots }()
		case <-ctx.Done():
			refuse(w, http.StatusServiceUnavailable, "too many requests at once")
			return
		}
		deadline, _ := ctx.Deadline()
		_ = http.NewResponseController(w).SetWriteDeadline(deadline)
		serve := m.serveMetadata
		if strings.HasPrefix(rest, "-/") {
			serve = m.serveTarball
		}
		if err := serve(w, r.WithContext(ctx), name, rest); err != nil {
			status := cmp.Or(registry.Status(err), http.StatusBadGateway)
			if _, absent := errors.AsType[*job.Error](err); absent {
				status = http.StatusNotFound
			}
			refuse(w, status, err.Error())
		}
	}
}

func splitPackagePath(urlPath string) (name, rest string) {
	name, rest, _ = strings.Cut(strings.TrimPrefix(urlPath, "/"), "/")
	if strings.HasPrefix(name, "@") {
		var second string
		second, rest, _ = strings.Cut(rest, "/")
		name += "/" + second
	}
	return name, rest
}

// load returns a package's document, and its permitted versions.
func (m *mirror) load(ctx context.Context, name string, full bool) ([]byte, *registry.Packument, error) {
	rules := m.client.rules
	data, err := m.client.registry.Document(ctx, name, full || rules.NeedsDates())
	if err != nil {
		return nil, nil, err
	}
	p, err := registry.ParsePackument(name, data)
	if err != nil {
		return nil, nil, err
	}
	if latest := rules.Latest(p); latest != "" {
		p.Tags["latest"] = latest
	}
	for version := range p.Versions {
		if rules.Objection(p, version) != "" {
			delete(p.Versions, version)
		}
	}
	for tag, version := range p.Tags {
		if p.Versions[version] == nil {
			delete(p.Tags, tag)
		}
	}
	return data, p, nil
}

// serveMetadata answers with a whole package, or with the version that a range or a tag chooses.
func (m *mirror) serveMetadata(w http.ResponseWriter, r *http.Request, name, wanted string) error {
	data, p, err := m.load(r.Context(), name, !strings.Contains(r.Header.Get("Accept"), "install-v1"))
	if err != nil {
		return err
	}
	for version, manifest := range p.Versions {
		var upstream string
		local := "http://" + r.Host + "/" + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
		p.Versions[version], upstream = withTarball(manifest, local)
		m.remember(name+"@"+version, upstream)
	}
	if wanted != "" {
		spec, err := resolve.ParseSpec(name, wanted)
		if err != nil {
			return err
		}
		chosen, err := m.client.rules.Pick(p, spec)
		if err == nil {
			sendJSON(w, p.Versions[chosen.Version])
		}
		return err
	}
	document := map[string]any{"versions": p.Versions, "dist-tags": p.Tags}
	for key, value := range fields(data) {
		if document[key] == nil && key != "_attachments" {
			document[key] = value
		}
	}
	sendJSON(w, document)
	return nil
}

func fields(object []byte) map[string]json.RawMessage {
	var decoded map[string]json.RawMessage
	if json.Unmarshal(object, &decoded) != nil || decoded == nil {
		return map[string]json.RawMessage{}
	}
	return decoded
}

func withTarball(manifest []byte, address string) (changed []byte, previous string) {
	outer := fields(manifest)
	dist := fields(outer["dist"])
	_ = json.Unmarshal(dist["tarball"], &previous)
	dist["tarball"], _ = json.Marshal(address)
	outer["dist"], _ = json.Marshal(dist)
	changed, _ = json.Marshal(outer)
	return changed, previous
}

func (m *mirror) remember(id, address string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tarballs == nil || len(m.tarballs) >= maxRemembered {
		m.tarballs = map[string]string{}
	}
	m.tarballs[id] = address
}

func (m *mirror) serveTarball(w http.ResponseWriter, r *http.Request, name, file string) error {
	version := strings.TrimSuffix(strings.TrimPrefix(path.Base(file), path.Base(name)+"-"), ".tgz")
	m.mu.Lock()
	address := m.tarballs[name+"@"+version]
	m.mu.Unlock()
	if address == "" {
		_, p, err := m.load(r.Context(), name, false)
		if err != nil {
			return err
		}
		if address = p.Manifest(version).Dist.Tarball; address == "" {
			return job.Errorf(job.CodeInstall, "%s has no such version, or the server's rules do not permit it", name)
		}
	}
	// The download is whole before any of it is sent: a guest that reads slowly must not hold up
	// the host's requests to the registry, and a cut one can be tried again.
	spool, err := os.CreateTemp("", "jsandbox-tarball-")
	if err != nil {
		return withoutPath(err)
	}
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }()
	var size int64
	err = m.client.registry.Tarball(r.Context(), name, address, func(body io.Reader) (err error) {
		size, err = io.Copy(io.NewOffsetWriter(spool, 0), io.LimitReader(body, m.client.options.MaxTreeSize))
		return withoutPath(err)
	})
	if err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(spool, 0, size))
	}
	return err
}

func sendJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": reason})
}
