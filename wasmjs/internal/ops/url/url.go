// Package url is the host's side of the URL class: it parses and edits URLs by the WHATWG standard, with
// the whatwg-url library. A URL has no state here: each op takes its text and returns all of its properties.
package url

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	fuelPerCall = 400
	fuelPerByte = 20
	// memoryPerByte covers the parser's runes and the escaped copies.
	memoryPerByte = 32
	// maxDomain is far beyond what DNS allows, and keeps Punycode's quadratic work small.
	maxDomain = 4096
	// maxStructure bounds the authority and the path, where the parser's work is quadratic and
	// cannot be interrupted. Queries, fragments and data: URLs may be of any length.
	maxStructure = 16 << 10
)

// Ops returns the ops named url.*.
func Ops() map[string]hostcall.Op {
	// The standard has added ^ to the set since the library's release.
	parser := whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')),
		whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
			if len(host) > maxDomain {
				return "<" // forbidden in any host
			}
			return host
		}),
	)
	toASCII := func(domain string) string {
		if len(domain) > maxDomain {
			return ""
		}
		if u, err := parser.Parse("ws://" + domain); err == nil {
			return u.Hostname()
		}
		return ""
	}
	return map[string]hostcall.Op{
		"url.parse": metered(func(args []string) any {
			if slices.ContainsFunc(args, tooLong) {
				return errTooLong()
			}
			u, err := parse(parser, args)
			if err != nil {
				return hostcall.Null{}
			}
			return parts(parser, u)
		}, 1),
		"url.set": metered(func(args []string) any {
			if tooLong(args[0]) || args[1] != "search" && args[1] != "hash" && len(args[2]) > maxStructure {
				return errTooLong()
			}
			u, err := parser.Parse(args[0])
			if err != nil {
				panic(hostcall.BadArgument("argument 0 must be a URL"))
			}
			set(u, args[1], args[2])
			return parts(parser, u)
		}, 3),
		"url.domainToASCII": metered(func(args []string) any { return toASCII(args[0]) }, 1),
		"url.domainToUnicode": metered(func(args []string) any {
			domain, _ := idna.Punycode.ToUnicode(toASCII(args[0])) // A label that fails stays as it is.
			return domain
		}, 1),
		// The legacy parser leaves an ASCII name alone, even one that the standard would read as an address.
		"url.toASCII": metered(func(args []string) any {
			if utf8.RuneCountInString(args[0]) == len(args[0]) {
				return args[0]
			}
			return toASCII(args[0])
		}, 1),
		"url.percentDecode": metered(func(args []string) any { return percentDecode(args[0]) }, 1),
	}
}

// metered makes an op of string arguments, whose cost follows their length. work may return an error.
func metered(work func(args []string) any, required int) hostcall.Op {
	return func(c *hostcall.Call) (any, error) {
		var args []string
		var size int64
		for i := 0; i < required || i < 3 && c.Has(i); i++ {
			args = append(args, c.String(i))
			size += int64(len(args[i]))
		}
		if err := c.BurnStep(fuelPerCall + size*fuelPerByte); err != nil {
			return nil, err
		}
		if err := c.Reserve(size * memoryPerByte); err != nil {
			return nil, err
		}
		defer c.Release(size * memoryPerByte)
		result := work(args)
		if err, failed := result.(error); failed {
			return nil, err
		}
		return result, nil
	}
}

func tooLong(text string) bool {
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	return len(text) > maxStructure &&
		(!strings.HasPrefix(text, "data:") || strings.IndexAny(text[len("data:"):], "/\t\n\r") == 0)
}

func errTooLong() error {
	return job.Errorf(job.CodeLimit, "a URL may have at most %d bytes before its query", maxStructure).
		WithHint("Put long data in the query, or in the body of the request.")
}

func parse(parser whatwg.Parser, args []string) (*whatwg.Url, error) {
	if len(args) == 1 {
		return parser.Parse(args[0])
	}
	base, err := parser.Parse(args[1])
	if err != nil {
		return nil, err
	}
	return base.Parse(args[0])
}

func set(u *whatwg.Url, property, value string) {
	switch property {
	case "protocol":
		u.SetProtocol(value)
	case "username":
		u.SetUsername(value)
	case "password":
		u.SetPassword(value)
	case "host":
		u.SetHost(value)
	case "hostname":
		u.SetHostname(value)
	case "port":
		u.SetPort(value)
	case "pathname":
		u.SetPathname(value)
	case "search":
		u.SetSearch(value)
	case "hash":
		u.SetHash(value)
	}
}

// PartNames names the properties of a URL in the order in which the ops return their values.
func PartNames() []string {
	return strings.Fields("href origin protocol username password host hostname port pathname search hash")
}

// parts follows [PartNames].
func parts(parser whatwg.Parser, u *whatwg.Url) []string {
	href, path := u.Href(false), u.Pathname()
	// The standard now escapes a space that ends an opaque path, so that it survives the loss of the query.
	if trimmed, ok := strings.CutSuffix(path, " "); ok {
		href, path = strings.Replace(href, u.Protocol()+path, u.Protocol()+trimmed+"%20", 1), trimmed+"%20"
	}
	return []string{
		href, origin(parser, u), u.Protocol(), u.Username(), u.Password(),
		u.Host(), u.Hostname(), u.Port(), path, u.Search(), u.Hash(),
	}
}

func origin(parser whatwg.Parser, u *whatwg.Url) string {
	if u.Scheme() == "blob" {
		if inner, err := parser.Parse(u.Pathname()); err == nil && strings.HasPrefix(inner.Scheme(), "http") {
			u = inner
		}
	}
	if !u.IsSpecialScheme() || u.Scheme() == "file" {
		return "null"
	}
	return u.Protocol() + "//" + u.Host()
}

func percentDecode(text string) []byte {
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if longer, err := hex.AppendDecode(decoded, []byte(text[i+1:i+3])); err == nil {
				decoded, i = longer, i+2
				continue
			}
		}
		decoded = append(decoded, text[i])
	}
	return decoded
}
