package http

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// security is what a script may learn of a TLS connection.
type security struct {
	Protocol string `json:"protocol"`
	// Distrust is the code of the error that rejectUnauthorized: false let pass.
	Distrust string `json:"distrust,omitempty"`
}

// maxKeyText keeps out keys so large that using one would outlast the job: nothing interrupts that.
const maxKeyText = 8 << 10

func (s settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: s.MinVersion, MaxVersion: s.MaxVersion, NextProtos: []string{"http/1.1"}}
	if s.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(s.CA)) // Node too passes over what it cannot read.
	}
	if s.Cert == "" || s.Key == "" {
		return config, nil
	}
	if len(s.Key) > maxKeyText {
		const message = "the client's key is over %d bytes of PEM: give the key alone, of at most 8192 bits"
		return nil, invalid(message, maxKeyText)
	}
	pair, err := tls.X509KeyPair([]byte(s.Cert), []byte(s.Key))
	if err != nil {
		return nil, invalid("the options cert and key must be a matching pair in PEM (%v)", err)
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

func handshake(ctx context.Context, conn net.Conn, base *tls.Config, name string, insecure bool) (*tappedConn, error) {
	found := &security{}
	config := base.Clone()
	config.ServerName = name
	// The check is made below, so that its verdict is known even where it is waived.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		problem := verify(state.PeerCertificates, config.RootCAs, name)
		if problem == nil {
			return nil
		}
		if found.Distrust = problem.Code; insecure {
			return nil
		}
		return problem
	}
	client := tls.Client(conn, config)
	if err := client.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	found.Protocol = strings.Replace(tls.VersionName(client.ConnectionState().Version), " ", "v", 1)
	return &tappedConn{Conn: client, security: found}, nil
}

// verify checks a server's chain and then its name, and returns OpenSSL's error for a problem.
func verify(chain []*x509.Certificate, roots *x509.CertPool, name string) *hostcall.Error {
	leaf, last := chain[0], chain[len(chain)-1]
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := leaf.Verify(options)
	unfit, isUnfit := errors.AsType[x509.CertificateInvalidError](err)
	selfSigned := bytes.Equal(last.RawIssuer, last.RawSubject)
	switch {
	case err == nil:
		return verifyName(leaf, name)
	case isUnfit && unfit.Reason == x509.Expired && time.Now().Before(leaf.NotBefore):
		return coded("CERT_NOT_YET_VALID", "certificate is not yet valid")
	case isUnfit && unfit.Reason == x509.Expired:
		return coded("CERT_HAS_EXPIRED", "certificate has expired")
	case isUnfit:
		return coded("CERT_REJECTED", err.Error())
	case selfSigned && len(chain) == 1:
		return coded("DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate")
	case selfSigned:
		return coded("SELF_SIGNED_CERT_IN_CHAIN", "self-signed certificate in certificate chain")
	case len(chain) == 1:
		return coded("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate")
	}
	return coded("UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "unable to get local issuer certificate")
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
