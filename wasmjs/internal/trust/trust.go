// Package trust checks a peer's chain of certificates with crypto/x509, and reports a problem with the
// code and text that OpenSSL gives Node. fetch and node:tls share it.
package trust

import (
	"bytes"
	"crypto/x509"
	"errors"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

func problem(code, message string) *hostcall.Error {
	return &hostcall.Error{Code: code, Message: message}
}

// Verify returns the chain up to its root, or else the chain as it was sent and why it is not trusted.
// Nil roots mean the host's certificate store. It checks no name.
func Verify(
	sent []*x509.Certificate, roots *x509.CertPool, use x509.ExtKeyUsage,
) ([]*x509.Certificate, *hostcall.Error) {
	if len(sent) == 0 {
		return nil, problem("UNABLE_TO_GET_ISSUER_CERT", "unable to get issuer certificate")
	}
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{use}}
	for _, certificate := range sent[1:] {
		options.Intermediates.AddCert(certificate)
	}
	chains, err := sent[0].Verify(options)
	if err != nil {
		return sent, explain(sent, err)
	}
	return chains[0], nil
}

func explain(chain []*x509.Certificate, err error) *hostcall.Error {
	leaf, last := chain[0], chain[len(chain)-1]
	unfit, isUnfit := errors.AsType[x509.CertificateInvalidError](err)
	selfSigned := bytes.Equal(last.RawIssuer, last.RawSubject)
	switch {
	case isUnfit && unfit.Reason == x509.Expired && time.Now().Before(leaf.NotBefore):
		return problem("CERT_NOT_YET_VALID", "certificate is not yet valid")
	case isUnfit && unfit.Reason == x509.Expired:
		return problem("CERT_HAS_EXPIRED", "certificate has expired")
	case isUnfit && unfit.Reason == x509.IncompatibleUsage:
		return problem("INVALID_PURPOSE", "unsuitable certificate purpose")
	case isUnfit:
		return problem("CERT_REJECTED", err.Error())
	case selfSigned && len(chain) == 1:
		return problem("DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate")
	case selfSigned:
		return problem("SELF_SIGNED_CERT_IN_CHAIN", "self-signed certificate in certificate chain")
	case len(chain) == 1:
		return problem("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate")
	}
	return problem("UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "unable to get local issuer certificate")
}
