package main

import (
	"context"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox/cmd/jsandbox/internal/otlp"
	"github.com/jsandbox/jsandbox/internal/buildinfo"
)

// openTraces returns nil unless OpenTelemetry's standard variables ask for traces. The SDK reads the
// rest of them itself. A problem with traces is logged, and never stops the server.
func (c *config) openTraces(ctx context.Context) (_ trace.TracerProvider, flush func()) {
	exporter := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	flush = func() {}
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none",
		exporter == "" && otlp.Setting("ENDPOINT") == "":
		return nil, flush
	case exporter != "" && !strings.Contains(exporter, "otlp"), strings.EqualFold(otlp.Setting("PROTOCOL"), "grpc"):
		c.logger.Warn("no traces are sent: jsandbox exports only OTLP over HTTP. Set OTEL_TRACES_EXPORTER=otlp, " +
			"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and the collector's HTTP endpoint, usually on port 4318")
		return nil, flush
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { c.logger.Warn("tracing failed", "error", err) }))
	client, err := otlp.New()
	if err != nil {
		otel.Handle(err)
		return nil, flush
	}
	service, _ := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", "jsandbox"), attribute.String("service.version", buildinfo.Version()),
	), resource.WithFromEnv()) // After a malformed variable it still holds the rest.
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(client), sdktrace.WithResource(service))
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}
}
