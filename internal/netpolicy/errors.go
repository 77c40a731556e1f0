package netpolicy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// Error is a failure of the network, in Node's terms.
type Error struct {
	// Code is such as "ENOTFOUND" or "ECONNREFUSED".
	Code string
	// Syscall is "getaddrinfo", "connect" or "listen".
	Syscall string
	// Host is the name that was looked up, or the address that was dialled.
	Host string
	Port int
	// Detail says what the host's proxy had to do with it, if anything.
	Detail string
}

// Error returns the message that Node gives.
func (e *Error) Error() string {
	text := e.Syscall + " " + e.Code + " " + e.Host
	if e.Syscall == "connect" {
		text += ":" + strconv.Itoa(e.Port)
	}
	if e.Detail != "" {
		text += " (" + e.Detail + ")"
	}
	return text
}

func lookupError(host string, err error) *Error {
	code := "ENOTFOUND"
	if dns, ok := errors.AsType[*net.DNSError](err); ok && !dns.IsNotFound && (dns.IsTimeout || dns.IsTemporary) {
		code = "EAI_AGAIN"
	}
	return &Error{Code: code, Syscall: "getaddrinfo", Host: host}
}

func connectError(host string, port int, err error) *Error {
	code := "ECONNREFUSED"
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), network != nil && network.Timeout():
		code = "ETIMEDOUT"
	case errors.Is(err, syscall.ENETUNREACH):
		code = "ENETUNREACH"
	case errors.Is(err, syscall.EHOSTUNREACH):
		code = "EHOSTUNREACH"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		code = "EADDRNOTAVAIL"
	case errors.Is(err, syscall.ECONNRESET):
		code = "ECONNRESET"
	case errors.Is(err, syscall.EMFILE):
		code = "EMFILE"
	}
	return &Error{Code: code, Syscall: "connect", Host: host, Port: port}
}

// refusal does not say which address a name led to: that would map the host's network for a guest.
func (n *Network) refusal(host target, port int, granted reach) *job.Error {
	place := net.JoinHostPort(host.String(), strconv.Itoa(port))
	var text strings.Builder
	fmt.Fprintf(&text, "Requires net access to %q", place)
	switch granted {
	case reachPrivate:
		fmt.Fprintf(&text, ", which leads to a link-local or reserved address: list that address in %s",
			option.AllowNet)
	case reachPublic:
		fmt.Fprintf(&text, ", which is not a public address: run again with %s", option.AllowNet.With(place))
	default:
		fmt.Fprintf(&text, ": run again with %s", option.AllowNet.With(place))
	}
	return &job.Error{Code: job.CodePermission, Name: "PermissionDenied", Message: text.String()}
}
