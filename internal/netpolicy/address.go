package netpolicy

import (
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// target is a host in its one spelling: either a lower-case ASCII name or an address.
type target struct {
	name string
	addr netip.Addr
}

func (t target) String() string {
	if t.addr.IsValid() {
		return t.addr.String()
	}
	return t.name
}

// MaxHostLength is beyond any name in the DNS, even in UTF-8. Punycode takes quadratic time.
const MaxHostLength = 1024

// parseHost reduces the many spellings of a host to one, so that no check can be passed in one
// spelling and dialled in another.
func parseHost(host string) (target, bool) {
	if len(host) > MaxHostLength {
		return target{}, false
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return target{addr: addr.Unmap()}, addr.Zone() == ""
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > 0x7f }) {
		var err error
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return target{}, false
		}
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	labels := strings.Split(host, ".")
	for _, label := range labels {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return target{}, false
		}
	}
	if isNumber(labels[len(labels)-1]) {
		addr, ok := parseLooseIPv4(labels)
		return target{addr: addr}, ok
	}
	return target{name: host}, len(host) <= 253
}

func isNumber(label string) bool {
	if digits, ok := strings.CutPrefix(label, "0x"); ok {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(label, "0123456789") == ""
}

// parseLooseIPv4 reads what URLs and C resolvers take for an address: 127.1, 0x7f000001, 0177.0.0.1.
func parseLooseIPv4(parts []string) (netip.Addr, bool) {
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var value uint64
	for i, part := range parts {
		base, bits := 10, 8
		if digits, ok := strings.CutPrefix(part, "0x"); ok {
			base, part = 16, "0"+digits
		} else if part[0] == '0' {
			base = 8
		}
		if i == len(parts)-1 {
			bits = 8 * (4 - i)
		}
		number, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		value = value<<bits | number
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}

func (t target) isLocalName() bool {
	return t.name == "localhost" || strings.HasSuffix(t.name, ".localhost")
}

// looksInternal reports a name that by convention is never in the public DNS.
func (t target) looksInternal() bool {
	dot := strings.LastIndexByte(t.name, '.')
	switch t.name[dot+1:] {
	case "internal", "local", "localdomain", "lan", "home", "corp", "intranet", "arpa", "svc":
		return true
	}
	return dot < 0
}

func within(addr netip.Addr, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if netip.MustParsePrefix(prefix).Contains(addr) {
			return true
		}
	}
	return false
}

// behindNAT64 returns the IPv4 address that a translator would forward addr to, or else addr.
func behindNAT64(addr netip.Addr) netip.Addr {
	if within(addr, "64:ff9b::/96") {
		bytes := addr.As16()
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return addr
}

// isPublic reports an address outside IANA's special-purpose ranges.
func isPublic(addr netip.Addr) bool {
	addr = behindNAT64(addr)
	if addr.Is4() {
		return !isInfrastructure(addr) && !within(addr,
			"10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
			"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24")
	}
	// Teredo (in 2001::/23) and 6to4 carry IPv4 addresses that may be private.
	return within(addr, "2000::/3") && !within(addr, "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20")
}

// isInfrastructure reports an address that even a listed name must not lead to: link-local ones and
// the other homes of cloud metadata services, and those that are no single host.
func isInfrastructure(addr netip.Addr) bool {
	return within(behindNAT64(addr), "0.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "168.63.129.16/32",
		"100.100.100.200/32", "::/128", "fe80::/10", "ff00::/8", "fd00:ec2::/32")
}
