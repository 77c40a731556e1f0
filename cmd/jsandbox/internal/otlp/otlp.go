// Package otlp posts spans to an OpenTelemetry collector, as the standard variables configure it.
// The SDK's own exporter links gRPC and protobuf's reflection, which would add 11 MB to the program.
package otlp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// Setting returns one of the exporter's variables, such as ENDPOINT. Its form for traces wins.
func Setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Client is a span exporter for the protocol http/protobuf.
type Client struct {
	endpoint string
	header   http.Header
	http     *http.Client
}

// New reads the variables.
func New() (*Client, error) {
	base := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), "http://localhost:4318")
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimSuffix(base, "/")+"/v1/traces")
	header := http.Header{"Content-Type": {"application/x-protobuf"}}
	for pair := range strings.SplitSeq(Setting("HEADERS"), ",") {
		name, encoded, given := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); given && err == nil {
			header.Set(strings.TrimSpace(name), value)
		} else if strings.TrimSpace(pair) != "" {
			return nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS must be percent-encoded NAME=VALUE pairs, with commas")
		}
	}
	milliseconds, err := strconv.Atoi(cmp.Or(Setting("TIMEOUT"), "10000"))
	if err != nil {
		return nil, errors.New("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds")
	}
	secure, err := readTLS()
	return &Client{endpoint, header, &http.Client{
		Timeout:   time.Duration(milliseconds) * time.Millisecond,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure},
	}}, err
}

func readTLS() (*tls.Config, error) {
	config := &tls.Config{}
	if file := Setting("CERTIFICATE"); file != "" {
		pem, err := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.Join(fmt.Errorf("%s holds no PEM certificate", file), err)
		}
	}
	if file := Setting("CLIENT_CERTIFICATE"); file != "" {
		pair, err := tls.LoadX509KeyPair(file, Setting("CLIENT_KEY"))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Shutdown implements sdktrace.SpanExporter.
func (*Client) Shutdown(context.Context) error { return nil }

// ExportSpans sends one batch, once.
func (c *Client) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if len(spans) == 0 {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(encodeRequest(spans)))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, _ = io.CopyN(io.Discard, response.Body, 1<<16); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	return nil
}
