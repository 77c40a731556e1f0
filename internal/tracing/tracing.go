// Package tracing adds OpenTelemetry spans beneath the one that a context carries. It needs no
// configuration and no global state: without a recording span in the context it does nothing.
//
// Like the logs, spans hold no code, arguments, output or error messages, since those can hold secrets.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// Scope names the instrumentation.
const Scope = "github.com/jsandbox/jsandbox"

// Start begins a span. The caller passes it to [End].
func Start(ctx context.Context, name string, kind trace.SpanKind) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, trace.SpanFromContext(context.Background())
	}
	return parent.TracerProvider().Tracer(Scope).Start(ctx, name, trace.WithSpanKind(kind))
}

// End ends a span. failure is the code of its error, or empty.
func End(span trace.Span, failure string, attributes ...attribute.KeyValue) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attributes...)
	if failure != "" {
		span.SetAttributes(attribute.String("error.type", failure))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
