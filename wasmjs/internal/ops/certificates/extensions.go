package certificates

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"slices"
)

// Name is a distinguished name: a list of sets of attributes.
type Name [][]Attribute

// Attribute is one part of a name, such as its country. Its value is nil if it is not text.
type Attribute struct {
	Type  string  `json:"type"`
	Value *string `json:"value"`
}

// GeneralName is an alternative name or a location. Tag is its number among the choices of RFC 5280.
type GeneralName struct {
	Tag int `json:"tag"`
	// Bytes are the text or the address.
	Bytes []byte `json:"bytes"`
	// ID is a registered identifier, or the type of an "other name".
	ID        string `json:"id"`
	Directory Name   `json:"directory"`
	// Method says, in an access description, what is found at the location.
	Method string `json:"method"`
}

// Extensions are those that Node shows or checks. One that is missing or malformed keeps its zero value.
type Extensions struct {
	AltNames       []GeneralName `json:"altNames"`
	Access         []GeneralName `json:"access"`
	Purposes       []string      `json:"purposes"`
	IsAuthority    bool          `json:"isAuthority"`
	MayNotSign     bool          `json:"mayNotSign"`
	KeyID          []byte        `json:"keyId"`
	IssuerKeyID    []byte        `json:"issuerKeyId"`
	IssuerSerial   string        `json:"issuerSerial"`
	IssuerOfIssuer []GeneralName `json:"issuerOfIssuer"`
}

func nameOf(sequence pkix.RDNSequence) Name {
	name := make(Name, len(sequence))
	for i, set := range sequence {
		name[i] = make([]Attribute, len(set))
		for j, attribute := range set {
			name[i][j].Type = attribute.Type.String()
			if text, ok := attribute.Value.(string); ok {
				name[i][j].Value = &text
			}
		}
	}
	return name
}

func generalName(raw asn1.RawValue) GeneralName {
	const otherName, directoryName, registeredID = 0, 4, 8
	name := GeneralName{Tag: raw.Tag}
	var id asn1.ObjectIdentifier
	switch raw.Tag {
	case otherName:
		var value struct {
			ID   asn1.ObjectIdentifier
			Text string `asn1:"explicit,tag:0"`
		}
		if _, err := asn1.UnmarshalWithParams(raw.FullBytes, &value, "tag:0"); err == nil {
			name.ID, name.Bytes = value.ID.String(), []byte(value.Text)
		}
	case directoryName:
		var sequence pkix.RDNSequence
		parses(raw.Bytes, &sequence)
		name.Directory = nameOf(sequence)
	case registeredID:
		_, _ = asn1.UnmarshalWithParams(raw.FullBytes, &id, "tag:8") // A malformed one is shown as empty.
		name.ID = id.String()
	default:
		name.Bytes = raw.Bytes
	}
	return name
}

func convert[From, To any](list []From, each func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, each(item))
	}
	return converted
}

// valueOf returns the zero value for a malformed extension.
func valueOf[T any](extension pkix.Extension) (value T) {
	if !parses(extension.Value, &value) {
		return *new(T)
	}
	return value
}

type (
	accessDescription struct {
		Method   asn1.ObjectIdentifier
		Location asn1.RawValue
	}
	basicConstraints struct {
		IsAuthority bool `asn1:"optional"`
	}
	authorityKeyID struct {
		KeyID  []byte          `asn1:"optional,tag:0"`
		Issuer []asn1.RawValue `asn1:"optional,tag:1"`
		Serial *big.Int        `asn1:"optional,tag:2"`
	}
)

func decodeExtensions(list []pkix.Extension) (e Extensions) {
	const certificateSigning = 5 // The bit of the key usage.
	for _, extension := range list {
		switch extension.Id.String() {
		case "2.5.29.14":
			e.KeyID = valueOf[[]byte](extension)
		case "2.5.29.15":
			e.MayNotSign = valueOf[asn1.BitString](extension).At(certificateSigning) == 0
		case "2.5.29.17":
			e.AltNames = convert(valueOf[[]asn1.RawValue](extension), generalName)
		case "2.5.29.19":
			e.IsAuthority = valueOf[basicConstraints](extension).IsAuthority
		case "2.5.29.35":
			id := valueOf[authorityKeyID](extension)
			e.IssuerKeyID, e.IssuerOfIssuer = id.KeyID, convert(id.Issuer, generalName)
			if id.Serial != nil {
				e.IssuerSerial = id.Serial.Text(16)
			}
		case "2.5.29.37":
			e.Purposes = convert(valueOf[[]asn1.ObjectIdentifier](extension), asn1.ObjectIdentifier.String)
		case "1.3.6.1.5.5.7.1.1":
			e.Access = convert(valueOf[[]accessDescription](extension), func(access accessDescription) GeneralName {
				location := generalName(access.Location)
				location.Method = access.Method.String()
				return location
			})
		}
	}
	return e
}
