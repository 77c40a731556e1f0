// Package npmtest serves an npm registry on loopback, for tests. It builds the metadata and the tarballs from the
// packages that a test publishes, records each request, and lets the test answer any of them itself.
package npmtest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Package is one version to publish.
type Package struct {
	// Name is required. Version defaults to 1.0.0.
	Name, Version string
	Dependencies  map[string]string
	// Manifest holds any other fields of package.json.
	Manifest map[string]any
	// Files are what the tarball holds beside package.json.
	Files map[string]string
	// Tag is the dist-tag that moves to this version. Default: latest.
	Tag        string
	Readme     string
	Popularity float64
	// Published defaults to a year ago.
	Published time.Time
	// Tarball replaces the one made from Files, and Integrity its true checksum.
	Tarball   []byte
	Integrity string
}

// Registry is safe for concurrent use, and closes when its test ends.
type Registry struct {
	*httptest.Server

	mu        sync.Mutex
	packages  map[string][]Package
	requests  []*http.Request
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts a registry. Give its URL to npm.Options, with an empty Environ and ConfigFiles.
func New(t testing.TB, packages ...Package) *Registry {
	r := &Registry{packages: map[string][]Package{}}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	r.Publish(packages...)
	return r
}

// Publish adds versions, in order.
func (r *Registry) Publish(packages ...Package) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range packages {
		p.Version = cmp.Or(p.Version, "1.0.0")
		if p.Published.IsZero() {
			p.Published = time.Now().AddDate(-1, 0, 0)
		}
		if p.Tarball == nil {
			manifest, _ := json.Marshal(p.manifest())
			entries := []Entry{{Name: "package/package.json", Content: string(manifest)}}
			for _, name := range slices.Sorted(maps.Keys(p.Files)) {
				entries = append(entries, Entry{Name: "package/" + name, Content: p.Files[name]})
			}
			p.Tarball = Tarball(entries...)
		}
		p.Integrity = cmp.Or(p.Integrity, Integrity(p.Tarball))
		r.packages[p.Name] = append(r.packages[p.Name], p)
	}
}

// Intercept shows each request to handle first, which returns true if it has answered. Nil ends that.
func (r *Registry) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = handle
}

// Requests returns all that were received so far.
func (r *Registry) Requests() []*http.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// ServeHTTP serves metadata, tarballs and search.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, file, isTarball := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/-/")
	r.mu.Lock()
	r.requests = append(r.requests, request)
	intercept, versions := r.intercept, r.packages[name]
	r.mu.Unlock()
	switch at := slices.IndexFunc(versions, func(p Package) bool { return p.file() == file }); {
	case intercept != nil && intercept(w, request):
	case name == "-/v1/search":
		_ = json.NewEncoder(w).Encode(r.search(request.FormValue("text")))
	case isTarball && at >= 0:
		_, _ = w.Write(versions[at].Tarball)
	case !isTarball && len(versions) > 0:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(packument(request, versions))
	default:
		http.Error(w, `{"error":"Not found"}`, http.StatusNotFound)
	}
}

func (p Package) file() string { return path.Base(p.Name) + "-" + p.Version + ".tgz" }

func (p Package) manifest() map[string]any {
	manifest := map[string]any{"name": p.Name, "version": p.Version}
	if p.Dependencies != nil {
		manifest["dependencies"] = p.Dependencies
	}
	maps.Copy(manifest, p.Manifest)
	return manifest
}

// packument leaves out of the short form what real registries leave out.
func packument(request *http.Request, published []Package) map[string]any {
	short := strings.Contains(request.Header.Get("Accept"), "install-v1")
	origin := "http://" + request.Host
	if request.TLS != nil {
		origin = "https://" + request.Host
	}
	versions, tags, times := map[string]any{}, map[string]string{}, map[string]time.Time{}
	for _, p := range published {
		manifest := p.manifest()
		manifest["dist"] = map[string]string{"tarball": origin + "/" + p.Name + "/-/" + p.file(),
			"integrity": p.Integrity}
		if short {
			delete(manifest, "libc")
		}
		versions[p.Version], tags[cmp.Or(p.Tag, "latest")], times[p.Version] = manifest, p.Version, p.Published
	}
	last := published[len(published)-1]
	document := map[string]any{"name": last.Name, "versions": versions, "dist-tags": tags}
	if !short {
		document["time"], document["readme"] = times, last.Readme
	}
	return document
}

// search finds the packages whose name or description holds every word that is not a qualifier.
func (r *Registry) search(text string) map[string]any {
	r.mu.Lock()
	defer r.mu.Unlock()
	objects := []any{}
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		p := r.packages[name][len(r.packages[name])-1]
		description, _ := p.Manifest["description"].(string)
		lacks := func(word string) bool {
			return !strings.Contains(word, ":") && !strings.Contains(name+" "+description, word)
		}
		if !slices.ContainsFunc(strings.Fields(text), lacks) {
			objects = append(objects, map[string]any{
				"package": map[string]string{"name": name, "version": p.Version, "description": description},
				"score":   map[string]any{"detail": map[string]float64{"popularity": p.Popularity}},
			})
		}
	}
	return map[string]any{"objects": objects, "total": len(objects)}
}

// Entry is one member of a tarball. Type defaults to a regular file; a link's Content is its target.
type Entry struct {
	Name, Content string
	Type          byte
}

// Tarball packs entries as they are, even malformed ones.
func Tarball(entries ...Entry) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, e := range entries {
		header := &tar.Header{Name: e.Name, Typeflag: cmp.Or(e.Type, tar.TypeReg), Mode: 0o644,
			Size: int64(len(e.Content))}
		if e.Type != 0 {
			header.Linkname, header.Size, e.Content = e.Content, 0, ""
		}
		if err := archive.WriteHeader(header); err != nil {
			panic(err)
		}
		_, _ = archive.Write([]byte(e.Content))
	}
	_, _ = archive.Close(), zipper.Close()
	return packed.Bytes()
}

// Integrity returns a tarball's checksum as a registry states it.
func Integrity(tarball []byte) string {
	sum := sha512.Sum512(tarball)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}
