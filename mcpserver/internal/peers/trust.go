package peers

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	signatureHeader = "Jsandbox-Peer"
	// nameHeader names the replica that answers a peer.
	nameHeader = "Jsandbox-Replica"
	// anyone stands for the addressee of a request that only asks for a name. No name can be this.
	anyone = "*"
	// signatureLife is also how far the replicas' clocks may differ.
	signatureLife = 5 * time.Minute
)

func (g *Group) signature(to string, at int64) string {
	mac := hmac.New(sha256.New, []byte(g.config.Token))
	fmt.Fprintf(mac, "jsandbox peer %d %s", at, strings.ToLower(to))
	return fmt.Sprintf("%d %x", at, mac.Sum(nil))
}

func (g *Group) sign(header http.Header, to string) {
	header.Set(signatureHeader, g.signature(to, time.Now().Unix()))
}

// IsFromPeer reports whether r claims to be a peer's. If so, it must pass [Group.Admit], and is
// never passed on again.
func IsFromPeer(r *http.Request) bool { return r.Header.Get(signatureHeader) != "" }

// Admit reports whether a peer's request is to be served. If not, it has answered it.
func (g *Group) Admit(w http.ResponseWriter, r *http.Request) bool {
	given := r.Header.Get(signatureHeader)
	stamp, _, _ := strings.Cut(given, " ")
	at, _ := strconv.ParseInt(stamp, 10, 40)
	isFor := func(to string) bool {
		return time.Since(time.Unix(at, 0)).Abs() < signatureLife &&
			hmac.Equal([]byte(given), []byte(g.signature(to, at)))
	}
	switch {
	case isFor(g.config.Self):
		w.Header().Set(nameHeader, g.config.Self)
		return true
	case isFor(anyone):
		w.Header().Set(nameHeader, g.config.Self)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.WriteHeader(http.StatusMisdirectedRequest)
	}
	return false
}

// clientTLS accepts a peer that could stand in for us. Peers are dialled by IP address, which their
// certificates seldom name, so the usual check of the name is replaced.
func clientTLS(served *tls.Config) *tls.Config {
	if served == nil {
		return nil
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			own, err := ownChain(served)
			if err != nil {
				return err
			}
			return verifyPeer(own, state.PeerCertificates)
		},
	}
}

func ownChain(served *tls.Config) (chain []*x509.Certificate, err error) {
	own := new(tls.Certificate)
	if len(served.Certificates) > 0 {
		own = &served.Certificates[0]
	} else if served.GetCertificate != nil {
		own, err = served.GetCertificate(&tls.ClientHelloInfo{})
	}
	if err != nil || own == nil || len(own.Certificate) == 0 {
		return nil, errors.Join(errors.New("this replica has no certificate to compare a peer's with"), err)
	}
	for _, der := range own.Certificate {
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, err
		}
		chain = append(chain, certificate)
	}
	return chain, nil
}

// verifyPeer accepts our own certificate, or one for our name from an authority that the system
// trusts or that our chain holds. That is what a peer has after a renewal.
func verifyPeer(own, peer []*x509.Certificate) error {
	if peer[0].Equal(own[0]) {
		return nil
	}
	if len(own[0].DNSNames) == 0 {
		return errors.New("the peer has another certificate")
	}
	options := x509.VerifyOptions{DNSName: own[0].DNSNames[0], Intermediates: x509.NewCertPool()}
	for _, certificate := range peer[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := peer[0].Verify(options); err == nil {
		return nil
	}
	options.Roots = x509.NewCertPool()
	for _, certificate := range own[1:] {
		options.Roots.AddCert(certificate)
	}
	_, err := peer[0].Verify(options)
	return err
}
