package channel

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
)

// Kind says what a record holds. Most streams are a series of records: a kind byte, a big-endian
// uint32 length, and that many bytes.
type Kind byte

// The kinds of record.
const (
	Message Kind = 'M' // JSON
	Data    Kind = 'D' // stdout, a piece of a file, or a call's arguments or result
	Stderr  Kind = 'E'
	Value   Kind = 'V' // the JSON of a script's value
)

// ReadHeader returns the kind and length of the next record, or io.EOF where none begins.
func ReadHeader(from io.Reader) (Kind, int64, error) {
	var header [5]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, 0, err
	}
	return Kind(header[0]), int64(binary.BigEndian.Uint32(header[1:])), nil
}

// ReadBody reads a record's bytes. Memory grows with what arrives, not with what is announced.
func ReadBody(from io.Reader, length, limit int64) ([]byte, error) {
	if length > limit {
		return nil, Violation("a record of %d bytes", length)
	}
	var body bytes.Buffer
	_, err := io.CopyN(&body, from, length)
	return body.Bytes(), hangUp(err)
}

// DecodeBody reads the bytes of a [Message] record into message.
func DecodeBody(from io.Reader, length, limit int64, message any) error {
	body, err := ReadBody(from, length, limit)
	if err == nil && json.Unmarshal(body, message) != nil {
		return Violation("a malformed message")
	}
	return err
}

// ReadMessage reads the next record, which must be a [Message].
func ReadMessage(from io.Reader, limit int64, message any) error {
	kind, length, err := ReadHeader(from)
	if err != nil {
		return hangUp(err)
	}
	if kind != Message {
		return Violation("a record of kind %d in place of a message", kind)
	}
	return DecodeBody(from, length, limit, message)
}

// WriteRecord writes one record.
func WriteRecord(to io.Writer, kind Kind, body []byte) error {
	if _, err := to.Write(binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(body)))); err != nil {
		return err
	}
	_, err := to.Write(body)
	return err
}

// WriteMessage writes message as a [Message] record.
func WriteMessage(to io.Writer, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return WriteRecord(to, Message, body)
}
