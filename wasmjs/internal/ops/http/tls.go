package http

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/trust"
)

func handshake(ctx context.Context, conn net.Conn, name string, insecure bool) (net.Conn, error) {
	config := netpolicy.TLSConfigFor(conn, &tls.Config{NextProtos: []string{"http/1.1"}})
	// The check is made below, so that a problem has OpenSSL's code.
	config.ServerName, config.InsecureSkipVerify = name, true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		_, problem := trust.Verify(state.PeerCertificates, config.RootCAs, x509.ExtKeyUsageServerAuth)
		if problem == nil {
			problem = verifyName(state.PeerCertificates[0], name)
		}
		if problem == nil || insecure {
			return nil
		}
		return problem
	}
	client := tls.Client(conn, config)
	return client, client.HandshakeContext(ctx)
}

// formatIP writes an address as OpenSSL does, with no run of zeros left out.
func formatIP(ip net.IP) string {
	if len(ip) != net.IPv6len {
		return ip.String()
	}
	var groups []string
	for group := range slices.Chunk(ip, 2) {
		groups = append(groups, fmt.Sprintf("%X", binary.BigEndian.Uint16(group)))
	}
	return strings.Join(groups, ":")
}

func verifyName(leaf *x509.Certificate, name string) *hostcall.Error {
	if leaf.VerifyHostname(name) == nil {
		return nil
	}
	var names, addresses []string
	for _, each := range leaf.DNSNames {
		names = append(names, "DNS:"+each)
	}
	for _, each := range leaf.IPAddresses {
		names, addresses = append(names, "IP Address:"+formatIP(each)), append(addresses, formatIP(each))
	}
	reason := "Host: " + name + ". is not in the cert's altnames: " + strings.Join(names, ", ")
	if net.ParseIP(name) != nil {
		reason = "IP: " + name + " is not in the cert's list: " + strings.Join(addresses, ", ")
	} else if len(leaf.DNSNames) == 0 {
		if strings.EqualFold(leaf.Subject.CommonName, name) {
			return nil // Node still falls back on the common name.
		}
		reason = "Host: " + name + ". is not cert's CN: " + leaf.Subject.CommonName
	}
	problem := coded("ERR_TLS_CERT_ALTNAME_INVALID", "Hostname/IP does not match certificate's altnames: "+reason)
	problem.Props = map[string]any{"reason": reason, "host": name}
	return problem
}
