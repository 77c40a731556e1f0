package otlp

import (
	"math"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. The numbers of the fields are those of OTLP's trace.proto and common.proto.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

func (m message) varint(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) fixed64(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) attributes(field protowire.Number, all []attribute.KeyValue) message {
	for _, a := range all {
		var value message
		switch a.Value.Type() {
		case attribute.BOOL:
			value = value.varint(2, protowire.EncodeBool(a.Value.AsBool()))
		case attribute.INT64:
			value = value.varint(3, uint64(a.Value.AsInt64()))
		case attribute.FLOAT64:
			value = value.fixed64(4, math.Float64bits(a.Value.AsFloat64()))
		default:
			value = value.text(1, a.Value.String())
		}
		m = m.bytes(field, message{}.text(1, string(a.Key)).bytes(2, value))
	}
	return m
}

// encodeRequest encodes spans of one tracer. Ours have no events and no links.
func encodeRequest(spans []sdktrace.ReadOnlySpan) message {
	scope := message{}.bytes(1, message{}.text(1, spans[0].InstrumentationScope().Name))
	for _, span := range spans {
		scope = scope.bytes(2, encodeSpan(span))
	}
	resource := message{}.attributes(1, spans[0].Resource().Attributes())
	return message{}.bytes(1, message{}.bytes(1, resource).bytes(2, scope))
}

func encodeSpan(span sdktrace.ReadOnlySpan) message {
	const statusError = 2
	own := span.SpanContext()
	traceID, spanID := own.TraceID(), own.SpanID()
	m := message{}.bytes(1, traceID[:]).bytes(2, spanID[:]).text(3, own.TraceState().String())
	if parent := span.Parent().SpanID(); parent.IsValid() {
		m = m.bytes(4, parent[:])
	}
	m = m.text(5, span.Name()).varint(6, uint64(span.SpanKind())).
		fixed64(7, uint64(span.StartTime().UnixNano())).fixed64(8, uint64(span.EndTime().UnixNano())).
		attributes(9, span.Attributes())
	if span.Status().Code == codes.Error {
		m = m.bytes(15, message{}.varint(3, statusError))
	}
	return m
}
