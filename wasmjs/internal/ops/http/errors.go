package http

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

func coded(code, message string) *hostcall.Error {
	return &hostcall.Error{Code: code, Message: message}
}

func unparsable(code, reason string) error {
	return coded("HPE_"+code, "Parse Error: "+reason)
}

// describe gives a failure the code that Node's sockets and parser would. The texts of package net
// are never passed on, since they hold the host's own addresses.
func describe(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		return refusal
	}
	if described, ok := errors.AsType[*hostcall.Error](err); ok {
		return described
	}
	if failure, ok := errors.AsType[*netpolicy.Error](err); ok {
		described := coded(failure.Code, failure.Error())
		described.Props = map[string]any{"syscall": failure.Syscall, "host": failure.Host, "port": failure.Port}
		return described
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	socket, isSocket := errors.AsType[*net.OpError](err)
	// net/http has no types for what it cannot parse.
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case notTLS:
		return coded("ERR_SSL_WRONG_VERSION_NUMBER", "wrong version number: the server did not answer in TLS")
	case isSocket && socket.Op == "remote error":
		return coded("EPROTO", "the server ended the TLS connection: "+socket.Err.Error())
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, syscall.ETIMEDOUT):
		return coded("ETIMEDOUT", "read ETIMEDOUT")
	case errors.Is(err, syscall.ECONNRESET):
		return &hostcall.Error{Code: "ECONNRESET", Message: "read ECONNRESET", Props: map[string]any{"syscall": "read"}}
	case says("headers exceeded"):
		return unparsable("HEADER_OVERFLOW", "Header overflow")
	case isSocket, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.ErrClosedPipe),
		errors.Is(err, context.Canceled), errors.Is(err, net.ErrClosed), says("server closed"):
		return coded("ECONNRESET", "socket hang up")
	case says("malformed HTTP"):
		return unparsable("INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/")
	case says("malformed MIME"):
		return unparsable("INVALID_HEADER_TOKEN", "Invalid header token")
	case says("Content-Length"):
		return unparsable("INVALID_CONTENT_LENGTH", "Invalid character in Content-Length")
	case says("chunk"):
		return unparsable("INVALID_CHUNK_SIZE", "Invalid character in chunk size")
	case says("ContentLength="):
		return coded("ERR_HTTP_CONTENT_LENGTH_MISMATCH", "Request body length does not match content-length header")
	}
	return coded("EPROTO", err.Error())
}
