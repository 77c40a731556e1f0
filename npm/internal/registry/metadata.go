package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/admission"
)

const maxDocument = 256 << 20

// Packument lists a package's versions. Each is decoded only when it is asked for.
type Packument struct {
	Name     string                     `json:"-"`
	Tags     Strings                    `json:"dist-tags"`
	Versions map[string]json.RawMessage `json:"versions"`
	Time     Strings                    `json:"time"`
}

// Published returns when a version came out, if the registry says.
func (p *Packument) Published(version string) (time.Time, bool) {
	published, err := time.Parse(time.RFC3339, p.Time[version])
	return published, err == nil
}

// Manifest returns one version. Fields of the wrong type, common in old packages, read as empty.
func (p *Packument) Manifest(version string) *Manifest {
	m := &Manifest{}
	_ = json.Unmarshal(p.Versions[version], m)
	m.Name, m.Version = p.Name, version
	return m
}

// Manifest is what resolution needs of one version.
type Manifest struct {
	Name, Version        string `json:"-"`
	Dependencies         Strings
	OptionalDependencies Strings
	PeerDependencies     Strings
	PeerDependenciesMeta map[string]struct{ Optional bool }
	BundleDependencies   any
	BundledDependencies  any
	Engines              Strings
	OS, CPU, Libc        List
	Deprecated           any
	Dist                 struct{ Tarball, Integrity, Shasum string }
}

// IsDeprecated reports whether the publisher advises against this version.
func (m *Manifest) IsDeprecated() bool {
	text, _ := m.Deprecated.(string)
	return text != "" || m.Deprecated == true
}

// Bundled returns the dependencies that come inside the tarball.
func (m *Manifest) Bundled() []string {
	declared := m.BundleDependencies
	if declared == nil {
		declared = m.BundledDependencies
	}
	if declared == true {
		return slices.Sorted(maps.Keys(m.Dependencies))
	}
	return toList(declared)
}

// Strings is a JSON object of which only the string values are kept.
type Strings map[string]string

// UnmarshalJSON takes any value.
func (s *Strings) UnmarshalJSON(data []byte) error {
	var object map[string]any
	_ = json.Unmarshal(data, &object)
	*s = make(Strings, len(object))
	for key, value := range object {
		if text, ok := value.(string); ok {
			(*s)[key] = text
		}
	}
	return nil
}

// List is a JSON array of strings, or one string.
type List []string

// UnmarshalJSON takes any value.
func (l *List) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	*l = toList(value)
	return err
}

func toList(value any) (list []string) {
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	for _, item := range items {
		if text, ok := item.(string); ok && text != "" {
			list = append(list, text)
		}
	}
	return list
}

// Document returns a package's metadata as sent. Unless full, it may lack dates, libc and the README.
func (c *Client) Document(ctx context.Context, name string, full bool) ([]byte, error) {
	accept := "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
	if full {
		accept = "application/json"
	}
	home, err := c.registryFor(name)
	if err != nil {
		return nil, err
	}
	address := *home
	address.Path += name
	address.RawPath = home.EscapedPath() + strings.Replace(name, "/", "%2f", 1)
	return c.getAll(ctx, home, &address, accept)
}

// Packument fetches and decodes a Document.
func (c *Client) Packument(ctx context.Context, name string, full bool) (*Packument, error) {
	data, err := c.Document(ctx, name, full)
	if err != nil {
		return nil, err
	}
	return ParsePackument(name, data)
}

// ParsePackument decodes a Document.
func ParsePackument(name string, data []byte) (*Packument, error) {
	p := &Packument{Name: name}
	if json.Unmarshal(data, p) != nil {
		// This is usually a captive portal or a broken proxy.
		return nil, transient{errors.New("the registry's answer is not package metadata")}
	}
	return p, nil
}

// Hit is one result of a search.
type Hit struct {
	Package struct{ Name, Version, Description string }
	// The public registry reports downloads and gives every package the same score. Others give only a score.
	Downloads struct{ Weekly float64 }
	Score     struct{ Detail struct{ Popularity float64 } }
}

// Search asks the registry of scope, or the main one, for the size most popular packages.
func (c *Client) Search(ctx context.Context, scope, text string, size int) ([]Hit, error) {
	home, err := c.registryFor(scope)
	if err != nil {
		return nil, err
	}
	address := home.JoinPath("-/v1/search")
	address.RawQuery = url.Values{
		"text": {text}, "size": {strconv.Itoa(size)},
		"popularity": {"1.0"}, "quality": {"0.0"}, "maintenance": {"0.0"},
	}.Encode()
	data, err := c.getAll(ctx, home, address, "application/json")
	if err != nil {
		return nil, err
	}
	var answer struct{ Objects []Hit }
	if json.Unmarshal(data, &answer) != nil {
		return nil, errors.New("the registry's answer is not a search result")
	}
	return answer.Objects, nil
}

func (c *Client) getAll(ctx context.Context, home, address *url.URL, accept string) (data []byte, err error) {
	err = c.get(ctx, home, address, accept, func(body io.Reader) (err error) {
		body = &charged{body, admission.AccountOf(ctx)}
		if data, err = io.ReadAll(io.LimitReader(body, maxDocument+1)); len(data) > maxDocument {
			return fmt.Errorf("the registry's answer is larger than %d MiB", maxDocument>>20)
		}
		return err
	})
	return data, err
}

// charged counts a document against the memory budget as it arrives: once for its text and once decoded.
type charged struct {
	io.Reader
	account *admission.Account // may be nil
}

func (c *charged) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.account != nil && !c.account.Grow(2*int64(n)) {
		return 0, admission.ErrExhausted
	}
	return n, err
}
