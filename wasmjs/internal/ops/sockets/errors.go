package sockets

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// describe gives the failure of a system call the code that it has in Node. The texts of package net are
// never passed on, since they hold the host's own addresses.
func describe(call string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		return refusal
	}
	if failure, ok := errors.AsType[*netpolicy.Error](err); ok {
		return &hostcall.Error{Code: failure.Code, Message: failure.Error(),
			Props: map[string]any{"syscall": failure.Syscall, "host": failure.Host, "port": failure.Port}}
	}
	if alert := describeAlert(err); alert != nil {
		return alert
	}
	code := "ECONNRESET"
	switch {
	case errors.Is(err, syscall.ECONNRESET):
	case errors.Is(err, syscall.ETIMEDOUT), errors.Is(err, os.ErrDeadlineExceeded):
		code = "ETIMEDOUT"
	case call == "write":
		code = "EPIPE"
	}
	return &hostcall.Error{Code: code, Message: call + " " + code, Props: map[string]any{"syscall": call}}
}

// sslError makes OpenSSL's error for one of its reasons.
func sslError(reason, detail string) *hostcall.Error {
	return &hostcall.Error{
		Code:    "ERR_SSL_" + strings.ToUpper(strings.ReplaceAll(reason, " ", "_")),
		Message: reason + ": " + detail,
		Props:   map[string]any{"library": "SSL routines", "reason": reason},
	}
}

// describeAlert returns nil unless the peer has ended the connection with a TLS alert.
func describeAlert(err error) *hostcall.Error {
	failure, ok := errors.AsType[*net.OpError](err)
	if !ok || failure.Op != "remote error" {
		return nil
	}
	alert := strings.TrimPrefix(failure.Err.Error(), "tls: ")
	reason := "tlsv1 alert " + alert
	switch alert {
	case "protocol version not supported":
		reason = "tlsv1 alert protocol version"
	case "unknown certificate authority":
		reason = "tlsv1 alert unknown ca"
	case "certificate required":
		reason = "tlsv13 alert " + alert
	case "handshake failure", "bad certificate", "illegal parameter", "unexpected message":
		reason = "ssl/tls alert " + alert
	}
	return sslError(reason, "the peer ended the TLS connection")
}

func describeHandshake(err error) error {
	record, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	_, isSocket := errors.AsType[*net.OpError](err)
	_, isRefusal := errors.AsType[*job.Error](err)
	_, isErrno := errors.AsType[syscall.Errno](err)
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case isNotTLS && isHTTPRequest(string(record.RecordHeader[:])):
		return sslError("http request", "the client spoke plain HTTP")
	case isNotTLS:
		return sslError("wrong version number", "the peer does not speak TLS")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, context.Canceled):
		return &hostcall.Error{Code: "ECONNRESET", Message: "socket hang up"}
	case isSocket, isRefusal, isErrno:
		return describe("read", err)
	case says("didn't provide a certificate"):
		return sslError("peer did not return a certificate", "the server requires one")
	case says("unsupported versions"), says("unsupported protocol version"):
		return sslError("unsupported protocol", "the two sides share no version of TLS")
	case says("application protocol"):
		return sslError("no application protocol", "the two sides share no protocol for ALPN")
	}
	return sslError("handshake failure", strings.TrimPrefix(err.Error(), "tls: "))
}

func isHTTPRequest(start string) bool {
	return strings.HasPrefix(start, "GET ") || strings.HasPrefix(start, "PUT ") || start == "POST " || start == "HEAD "
}
