package crypto

// This file reads and writes keys in DER. crypto/x509 lacks secp256k1, and computes with a key before its size can be
// checked.

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"strconv"
	"strings"
)

const (
	oidRSA = "1.2.840.113549.1.1.1"
	oidEC  = "1.2.840.10045.2.1"
)

// registry maps object identifiers to our names for them.
type registry map[string]string

func curveNames() registry {
	return registry{"1.2.840.10045.3.1.7": "P-256", "1.3.132.0.34": "P-384", "1.3.132.0.35": "P-521",
		"1.3.132.0.10": "secp256k1"}
}

func octetKeyNames() registry { return registry{"1.3.101.110": "X25519", "1.3.101.112": "Ed25519"} }

// identify returns nil for an unknown name.
func (r registry) identify(name string) asn1.ObjectIdentifier {
	for dotted, each := range r {
		if each == name {
			return identifier(dotted)
		}
	}
	return nil
}

func identifier(dotted string) (oid asn1.ObjectIdentifier) {
	for part := range strings.SplitSeq(dotted, ".") {
		number, _ := strconv.Atoi(part) // All are constants of this package.
		oid = append(oid, number)
	}
	return oid
}

type (
	pkcs1Public  struct{ N, E *big.Int }
	pkcs1Private struct {
		Version                   int
		N, E, D, P, Q, DP, DQ, QI *big.Int
	}
	sec1Private struct {
		Version int
		Scalar  []byte
		Curve   asn1.ObjectIdentifier `asn1:"optional,explicit,tag:0"`
		Point   asn1.BitString        `asn1:"optional,explicit,tag:1"`
	}
	spkiPublic struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	pkcs8Private struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}
)

func parses(der []byte, into any) bool {
	_, err := asn1.Unmarshal(der, into)
	return err == nil
}

// marshal is for the structures of this package, which all have an encoding.
func marshal(value any) []byte {
	der, _ := asn1.Marshal(value)
	return der
}

func withParameters(oid asn1.ObjectIdentifier, parameters any) pkix.AlgorithmIdentifier {
	return pkix.AlgorithmIdentifier{Algorithm: oid, Parameters: asn1.RawValue{FullBytes: marshal(parameters)}}
}

func bitString(data []byte) asn1.BitString {
	return asn1.BitString{Bytes: data, BitLength: 8 * len(data)}
}

func (k *key) algorithm() pkix.AlgorithmIdentifier {
	switch k.Type {
	case "RSA":
		return withParameters(identifier(oidRSA), asn1.NullRawValue)
	case "EC":
		return withParameters(identifier(oidEC), curveNames().identify(k.Curve))
	}
	return pkix.AlgorithmIdentifier{Algorithm: octetKeyNames().identify(k.Curve)}
}

func (k *key) publicDER() []byte {
	switch k.Type {
	case "RSA":
		return marshal(pkcs1Public{k.N.number(), k.E.number()})
	case "EC":
		return k.point()
	}
	return k.X
}

func (k *key) privateDER(curve asn1.ObjectIdentifier) []byte {
	switch k.Type {
	case "RSA":
		return marshal(pkcs1Private{
			0, k.N.number(), k.E.number(), k.D.number(), k.P.number(), k.Q.number(), k.DP.number(), k.DQ.number(),
			k.QI.number(),
		})
	case "EC":
		return marshal(sec1Private{1, k.D, curve, bitString(k.point())})
	}
	return marshal([]byte(k.D))
}

// toDER returns the key in one of Node's four types, and that type's label in PEM.
func (k *key) toDER(kind string) (der []byte, label string, err error) {
	switch {
	case kind == "spki":
		return marshal(spkiPublic{k.algorithm(), bitString(k.publicDER())}), "PUBLIC KEY", nil
	case kind == "pkcs1" && k.Type == "RSA" && !k.isPrivate():
		return k.publicDER(), "RSA PUBLIC KEY", nil
	case kind == "pkcs1" && k.Type == "RSA":
		return k.privateDER(nil), "RSA PRIVATE KEY", nil
	case kind == "sec1" && k.Type == "EC":
		return k.privateDER(curveNames().identify(k.Curve)), "EC PRIVATE KEY", nil
	case kind == "pkcs8":
		return marshal(pkcs8Private{0, k.algorithm(), k.privateDER(nil)}), "PRIVATE KEY", nil
	}
	return nil, "", errBadCall()
}

func errMalformed() error { return failure("wrong tag") }

// keyFor returns an empty key of the kind that an algorithm names.
func keyFor(algorithm pkix.AlgorithmIdentifier) (*key, error) {
	name := algorithm.Algorithm.String()
	if curve, ok := octetKeyNames()[name]; ok {
		return &key{Type: "OKP", Curve: curve}, nil
	}
	switch name {
	case oidRSA:
		return &key{Type: "RSA"}, nil
	case oidEC:
		var curve asn1.ObjectIdentifier
		parses(algorithm.Parameters.FullBytes, &curve) // Spelled-out parameters leave it empty, and so unknown.
		k := &key{Type: "EC"}
		return k, k.setCurve(curve)
	}
	return nil, unsupported("keys of the algorithm %.60s in crypto", name)
}

func (k *key) setCurve(oid asn1.ObjectIdentifier) error {
	if k.Curve = curveNames()[oid.String()]; k.Curve == "" {
		return unsupported("keys on the curve '%.60s' in crypto", oid)
	}
	return nil
}

func (k *key) readPublic(der []byte) error {
	switch k.Type {
	case "RSA":
		var parts pkcs1Public
		if !parses(der, &parts) {
			return errMalformed()
		}
		k.N, k.E = parts.N.Bytes(), parts.E.Bytes()
	case "EC":
		curve, err := findCurve(k.Curve)
		if err != nil {
			return err
		}
		return k.setPoint(curve, der)
	default:
		k.X = der
	}
	return nil
}

func (k *key) readPrivate(der []byte) error {
	var rsa pkcs1Private
	var ec sec1Private
	var seed []byte
	switch {
	case k.Type == "RSA" && parses(der, &rsa):
		if rsa.Version != 0 {
			return unsupported("RSA keys with more than two primes in crypto")
		}
		k.N, k.E, k.D, k.P, k.Q = rsa.N.Bytes(), rsa.E.Bytes(), rsa.D.Bytes(), rsa.P.Bytes(), rsa.Q.Bytes()
		k.DP, k.DQ, k.QI = rsa.DP.Bytes(), rsa.DQ.Bytes(), rsa.QI.Bytes()
	case k.Type == "EC" && parses(der, &ec):
		k.D = append(octets{}, ec.Scalar...)
		if k.Curve == "" {
			return k.setCurve(ec.Curve)
		}
	case k.Type == "OKP" && parses(der, &seed):
		k.D = append(octets{}, seed...)
	default:
		return errMalformed()
	}
	return nil
}

// fromDER tells a private key's type from its structure, as OpenSSL does.
func fromDER(der []byte, kind string) (*key, error) {
	var public spkiPublic
	var private pkcs8Private
	switch {
	case kind == "spki" && parses(der, &public):
		k, err := keyFor(public.Algorithm)
		if err != nil {
			return nil, err
		}
		return k, k.readPublic(public.Key.Bytes)
	case kind == "spki":
		return nil, failure("bad spki")
	case parses(der, &private):
		k, err := keyFor(private.Algorithm)
		if err != nil {
			return nil, err
		}
		return k, k.readPrivate(private.Key)
	case kind == "sec1":
		k := &key{Type: "EC"}
		return k, k.readPrivate(der)
	case kind == "pkcs1" && parses(der, new(pkcs1Private)):
		k := &key{Type: "RSA"}
		return k, k.readPrivate(der)
	case kind == "pkcs1":
		k := &key{Type: "RSA"}
		return k, k.readPublic(der)
	}
	return nil, errMalformed()
}
