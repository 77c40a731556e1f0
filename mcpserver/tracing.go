package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox/internal/tracing"
)

// traceCall begins the span of a tool call. It continues the client's trace, if the request's _meta
// or its HTTP headers name one.
func (s *Server) traceCall(
	ctx context.Context, name string, request *mcp.CallToolRequest,
) (_ context.Context, end func(*mcp.CallToolResult)) {
	if s.options.Traces == nil {
		return ctx, func(*mcp.CallToolResult) {}
	}
	var format propagation.TraceContext
	if isRemote(request.Extra) {
		ctx = format.Extract(ctx, propagation.HeaderCarrier(request.Extra.Header))
	}
	inMeta := propagation.MapCarrier{}
	for _, field := range format.Fields() {
		inMeta[field], _ = request.Params.Meta[field].(string)
	}
	ctx, span := s.options.Traces.Tracer(tracing.Scope).Start(format.Extract(ctx, inMeta), "tools/call "+name,
		trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(
			attribute.String("mcp.method.name", "tools/call"), attribute.String("gen_ai.tool.name", name)))
	return ctx, func(result *mcp.CallToolResult) {
		failure, _ := result.Meta[metaError].(string)
		tracing.End(span, failure)
	}
}
