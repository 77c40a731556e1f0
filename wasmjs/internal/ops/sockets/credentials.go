package sockets

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// maxKeyText keeps out keys so large that using one would outlast the job: nothing interrupts that.
	maxKeyText = 8 << 10
	// maxParsed bounds the cache of a script that keeps changing its credentials.
	maxParsed = 16
	// The work of parsing, for each key and for each byte of PEM.
	keyFuel, fuelPerByte = 100_000, 8
)

// credentials are a secure context of node:tls. The texts are PEM, and an empty CA means the host's store.
type credentials struct {
	CA, Cert, Key          string
	MinVersion, MaxVersion uint16
	// Suites has standard names joined by colons, and is empty for the usual ones.
	Suites string
}

// cost estimates the memory of the credentials once parsed.
func (c credentials) cost() int64 { return 8 * int64(len(c.CA)+len(c.Cert)+len(c.Key)+len(c.Suites)) }

// parsedCredentials spares a server the parsing of its key for each connection.
type parsedCredentials struct{ configs map[credentials]*tls.Config }

// configFor returns settings that the caller must not change.
func configFor(j *hostcall.Job, c credentials) (*tls.Config, error) {
	cache := hostcall.State[parsedCredentials](j)
	if config := cache.configs[c]; config != nil {
		return config, nil
	}
	if cache.configs == nil || len(cache.configs) >= maxParsed {
		for old := range cache.configs {
			j.Release(old.cost())
		}
		cache.configs = map[credentials]*tls.Config{}
	}
	if err := j.Reserve(c.cost()); err != nil {
		return nil, err
	}
	if err := j.BurnStep(keyFuel + fuelPerByte*int64(len(c.CA)+len(c.Cert))); err != nil {
		return nil, err
	}
	config, err := c.parse()
	if err != nil {
		j.Release(c.cost())
		return nil, err
	}
	cache.configs[c] = config
	return config, nil
}

func (c credentials) parse() (*tls.Config, error) {
	config := &tls.Config{MinVersion: c.MinVersion, MaxVersion: c.MaxVersion, SessionTicketsDisabled: true}
	for _, suite := range tls.CipherSuites() {
		if strings.Contains(":"+c.Suites+":", ":"+suite.Name+":") {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	if c.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) // Node too passes over what it cannot read.
	}
	if c.Cert == "" || c.Key == "" {
		return config, nil
	}
	if len(c.Key) > maxKeyText {
		message := fmt.Sprintf("the key is over %d bytes of PEM: use one of at most 8192 bits", maxKeyText)
		return nil, &hostcall.Error{Name: "TypeError", Code: "ERR_INVALID_ARG_VALUE", Message: message}
	}
	pair, err := tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
	switch {
	case err != nil && strings.Contains(err.Error(), "does not match"):
		return nil, &hostcall.Error{Code: "ERR_OSSL_X509_KEY_VALUES_MISMATCH",
			Message: "error:05800074:x509 certificate routines::key values mismatch"}
	case err != nil:
		return nil, &hostcall.Error{Code: "ERR_OSSL_PEM_NO_START_LINE",
			Message: fmt.Sprintf("the options cert and key must be a certificate and its key in PEM (%v)", err)}
	}
	config.Certificates = []tls.Certificate{pair}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

// checkCredentials(credentials) throws if they cannot be used.
func checkCredentials(c *hostcall.Call) (any, error) {
	var given credentials
	c.JSON(0, &given)
	_, err := configFor(c.Job, given)
	return nil, err
}
