// Package certificates is the host's side of crypto.X509Certificate. It only decodes: the Node layer formats the
// fields as OpenSSL does, and checks signatures with the ops of package crypto.
//
// It reads the structures of RFC 5280 with encoding/asn1. crypto/x509 would refuse certificates that Node reads, such
// as those with a negative serial number or a secp256k1 key, and it loses the order of alternative names.
package certificates

import (
	"bytes"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// largestInput leaves room for a bundle of roots, of which only the first is read.
	largestInput = 1 << 20
	// Both costs are for the worst input, which is a long list of tiny names.
	fuelPerByte   = 40
	memoryPerByte = 64
)

// Ops returns the op certificates.decode. It takes PEM or DER, and returns a [Certificate] or null.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{"certificates.decode": func(c *hostcall.Call) (any, error) {
		input := c.Bytes(0)
		if len(input) > largestInput {
			return nil, job.Errorf(job.CodeUnsupported, "a certificate of more than a megabyte in crypto")
		}
		der := firstCertificate(input)
		if err := c.BurnStep(int64(len(input) + fuelPerByte*len(der))); err != nil {
			return nil, err
		}
		if err := c.Hold(int64(memoryPerByte * len(der))); err != nil {
			return nil, err
		}
		if certificate := decode(der); certificate != nil {
			return certificate, nil
		}
		return hostcall.Null{}, nil
	}}
}

// Certificate reaches the guest as JSON, so its bytes arrive in base64. Identifiers are in dotted form.
type Certificate struct {
	Raw       []byte `json:"raw"`
	Signed    []byte `json:"signed"`
	Signature []byte `json:"signature"`
	Algorithm string `json:"algorithm"`
	// PSS is set if the signature is RSA-PSS.
	PSS *PSS `json:"pss,omitempty"`
	// Serial is in hexadecimal, with a sign if it is negative.
	Serial  string `json:"serial"`
	Issuer  Name   `json:"issuer"`
	Subject Name   `json:"subject"`
	// NotBefore and NotAfter are in milliseconds since 1970.
	NotBefore int64  `json:"notBefore"`
	NotAfter  int64  `json:"notAfter"`
	PublicKey []byte `json:"publicKey"`
	Extensions
}

// PSS holds the parameters of such a signature.
type PSS struct {
	Hash       string `json:"hash"`
	MaskHash   string `json:"maskHash"`
	SaltLength int    `json:"saltLength"`
}

type (
	signedCertificate struct {
		Raw       asn1.RawContent
		Contents  contents
		Algorithm pkix.AlgorithmIdentifier
		Signature asn1.BitString
	}
	contents struct {
		Raw        asn1.RawContent
		Version    int `asn1:"optional,explicit,tag:0"`
		Serial     *big.Int
		Algorithm  pkix.AlgorithmIdentifier
		Issuer     pkix.RDNSequence
		Validity   struct{ NotBefore, NotAfter time.Time }
		Subject    pkix.RDNSequence
		PublicKey  asn1.RawValue
		IssuerID   asn1.BitString   `asn1:"optional,tag:1"`
		SubjectID  asn1.BitString   `asn1:"optional,tag:2"`
		Extensions []pkix.Extension `asn1:"optional,explicit,tag:3"`
	}
	pssParameters struct {
		Hash       pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:0"`
		Mask       pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:1"`
		SaltLength int                      `asn1:"optional,explicit,tag:2,default:20"`
	}
)

func parses(der []byte, into any) bool {
	_, err := asn1.Unmarshal(der, into)
	return err == nil
}

// firstCertificate returns the input itself if it holds no certificate in PEM.
func firstCertificate(input []byte) []byte {
	text := bytes.TrimPrefix(input, []byte("\ufeff"))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if slices.Contains([]string{"CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE"}, block.Type) {
			return block.Bytes
		}
	}
	return input
}

func decode(der []byte) *Certificate {
	var signed signedCertificate
	if !parses(der, &signed) {
		return nil
	}
	c := signed.Contents
	return &Certificate{
		Raw: signed.Raw, Signed: c.Raw, Signature: signed.Signature.Bytes,
		Algorithm: signed.Algorithm.Algorithm.String(), PSS: decodePSS(signed.Algorithm),
		Serial: c.Serial.Text(16), Issuer: nameOf(c.Issuer), Subject: nameOf(c.Subject),
		NotBefore: c.Validity.NotBefore.UnixMilli(), NotAfter: c.Validity.NotAfter.UnixMilli(),
		PublicKey: c.PublicKey.FullBytes, Extensions: decodeExtensions(c.Extensions),
	}
}

// decodePSS leaves a hash empty where the certificate leaves it at its default, SHA-1.
func decodePSS(algorithm pkix.AlgorithmIdentifier) *PSS {
	var parameters pssParameters
	if algorithm.Algorithm.String() != "1.2.840.113549.1.1.10" || !parses(algorithm.Parameters.FullBytes, &parameters) {
		return nil
	}
	var maskHash pkix.AlgorithmIdentifier
	parses(parameters.Mask.Parameters.FullBytes, &maskHash)
	return &PSS{parameters.Hash.Algorithm.String(), maskHash.Algorithm.String(), parameters.SaltLength}
}
