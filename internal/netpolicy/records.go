package netpolicy

import (
	"context"
	"net"
	"strings"
)

// recordResolver is a Resolver that finds more than addresses. A *net.Resolver is one.
type recordResolver interface {
	LookupCNAME(ctx context.Context, host string) (string, error)
	LookupMX(ctx context.Context, name string) ([]*net.MX, error)
	LookupNS(ctx context.Context, name string) ([]*net.NS, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// Record is one answer of the DNS. Text is a name, or the text of a TXT record.
type Record struct {
	Text                   string
	Priority, Weight, Port uint16
}

// Records looks up the CNAME, MX, NS, SRV or TXT records of a name that the policy covers. Its errors
// are those of Lookup. Any other kind gives the code ENOTIMP.
func (n *Network) Records(ctx context.Context, kind, host string) ([]Record, error) {
	to, port, err := n.queried(host)
	if err != nil {
		return nil, err
	}
	fail := func(code string) error { return &Error{Code: code, Syscall: "getaddrinfo", Host: host} }
	resolver, ok := n.config.Resolver.(recordResolver)
	granted := n.reach(to, port)
	switch cut := n.config.Cutoff.Refusal(); {
	case !ok || to.name == "":
		return nil, fail("ENOTIMP")
	case granted == reachNothing || granted == reachPublic && (to.looksInternal() || to.isLocalName()):
		return nil, n.refusal(to, port, granted)
	case cut != nil:
		return nil, cut
	}
	records, known, err := query(ctx, resolver, kind, to.name+".") // The dot keeps the host's search domains out.
	switch {
	case !known:
		return nil, fail("ENOTIMP")
	case err != nil:
		return nil, lookupError(host, err)
	case len(records) == 0:
		return nil, fail("ENODATA")
	}
	return records, nil
}

func query(ctx context.Context, r recordResolver, kind, name string) (records []Record, known bool, err error) {
	named := func(target string) string { return strings.TrimSuffix(target, ".") }
	switch kind {
	case "CNAME":
		var target string
		if target, err = r.LookupCNAME(ctx, name); named(target) != named(name) {
			records = []Record{{Text: named(target)}}
		}
	case "MX":
		var found []*net.MX
		found, err = r.LookupMX(ctx, name)
		for _, each := range found {
			records = append(records, Record{Text: named(each.Host), Priority: each.Pref})
		}
	case "NS":
		var found []*net.NS
		found, err = r.LookupNS(ctx, name)
		for _, each := range found {
			records = append(records, Record{Text: named(each.Host)})
		}
	case "SRV":
		var found []*net.SRV
		_, found, err = r.LookupSRV(ctx, "", "", name)
		for _, each := range found {
			records = append(records, Record{named(each.Target), each.Priority, each.Weight, each.Port})
		}
	case "TXT":
		var found []string
		found, err = r.LookupTXT(ctx, name)
		for _, each := range found {
			records = append(records, Record{Text: each})
		}
	default:
		return nil, false, nil
	}
	return records, true, err
}
