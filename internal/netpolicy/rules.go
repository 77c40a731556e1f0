package netpolicy

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// rules is a parsed allow-list.
type rules struct {
	all, public bool
	entries     []entry
}

// entry has one of name, suffix and prefix. Its port is zero for any.
type entry struct {
	name, suffix string
	prefix       netip.Prefix
	port         int
}

// Validate reports the first malformed entry of an allow-list.
func Validate(list []string) error {
	_, err := parseRules(list)
	return err
}

func parseRules(list []string) (rules, error) {
	var parsed rules
	for _, item := range list {
		for text := range strings.SplitSeq(item, ",") {
			switch text = strings.TrimSpace(text); strings.ToLower(text) {
			case "", "none":
			case "all", "*":
				parsed.all = true
			case "public":
				parsed.public = true
			default:
				e, ok := parseEntry(text)
				if !ok {
					return rules{},
						fmt.Errorf("%q is not a host: write none, public, all, or hosts with no scheme or path, "+
							"such as api.example.com,*.example.org:443,127.0.0.1:8080,[::1]:8080,10.0.0.0/8", text)
				}
				parsed.entries = append(parsed.entries, e)
			}
		}
	}
	return parsed, nil
}

func parseEntry(text string) (e entry, ok bool) {
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return e, false
		}
		text, e.port = host, int(number)
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		e.prefix = prefix.Masked()
		return e, !prefix.Addr().Is4In6()
	}
	text, wildcard := strings.CutPrefix(text, "*.")
	host, ok := parseHost(text)
	switch {
	case !ok:
	case wildcard:
		e.suffix, ok = "."+host.name, host.name != ""
	case host.addr.IsValid():
		// A bare number is far more often a port given by mistake than an address.
		e.prefix, ok = netip.PrefixFrom(host.addr, host.addr.BitLen()), strings.ContainsAny(text, ".:")
	default:
		e.name = host.name
	}
	return e, ok
}

// reach is how far a host's name may lead.
type reach int

const (
	reachNothing reach = iota // only to listed addresses
	reachPublic               // to public ones too
	reachPrivate              // and to private and loopback ones: the name was listed in full
	reachAll
)

func (r rules) reach(host target, port int) reach {
	if r.all {
		return reachAll
	}
	best := reachNothing
	if r.public {
		best = reachPublic
	}
	for _, e := range r.entries {
		switch {
		case host.name == "" || e.port != 0 && e.port != port:
		case e.name == host.name:
			return reachPrivate
		case e.suffix != "" && strings.HasSuffix(host.name, e.suffix):
			if host.isLocalName() {
				return reachPrivate
			}
			// Whoever can register a name under a wildcard chooses its address.
			best = reachPublic
		}
	}
	return best
}

func (r rules) allows(granted reach, addr netip.Addr, port int) bool {
	if granted == reachAll || granted == reachPrivate && !isInfrastructure(addr) ||
		granted == reachPublic && isPublic(addr) {
		return true
	}
	for _, e := range r.entries {
		if e.prefix.Contains(addr) && (e.port == 0 || e.port == port) {
			return true
		}
	}
	return false
}
