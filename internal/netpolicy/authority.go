package netpolicy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// authority signs the certificates of the proxy that adds secret headers. It is made when first
// needed, its key never leaves the process, and only scripts trust it.
var authority = sync.OnceValue(func() *tls.Certificate {
	return issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "jsandbox secret headers"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
})

// issue signs a template with signer, or with its own key if that is nil. With a fixed curve and the
// system's randomness, nothing here can fail.
func issue(template *x509.Certificate, signer *tls.Certificate) *tls.Certificate {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -1), time.Now().AddDate(10, 0, 0)
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	leaf, _ := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func serverConfig(host target) *tls.Config {
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"jsandbox"}}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if host.addr.IsValid() {
		template.IPAddresses = []net.IP{host.addr.AsSlice()}
	} else {
		template.DNSNames = []string{host.name}
	}
	return &tls.Config{Certificates: []tls.Certificate{*issue(template, authority())}}
}

// AuthorityPEM returns the certificate that a guest which does its own TLS must trust, in order to
// reach hosts that have secret headers.
func AuthorityPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority().Leaf.Raw}))
}

// TLSConfigFor returns the settings for a handshake over a connection from [Network.Dial]. They are
// base, unless the connection leads to the proxy that adds secret headers.
func TLSConfigFor(conn net.Conn, base *tls.Config) *tls.Config {
	if _, isBound := conn.(boundConn); !isBound {
		return base
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(authority().Leaf)
	return config
}
