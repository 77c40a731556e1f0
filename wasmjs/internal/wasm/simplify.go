package wasm

import "math"

// Simplify returns a copy of a module that decodes, which is valid exactly when the original is. The copy has neither
// custom sections nor imports from a module with an empty name, since wazero can refuse a valid module for those.
func Simplify(binary []byte) []byte {
	out := append(make(writer, 0, len(binary)), header...)
	for r := (reader{data: binary[len(header):], progress: &progress{room: math.MaxInt64}}); r.more(); {
		id, content := r.byte(), r.part()
		if id == sectionImport {
			content.data = nameEveryImport(content)
		}
		if id != sectionCustom {
			out.byte(id)
			out.bytes(content.data)
		}
	}
	return out
}

func nameEveryImport(r *reader) []byte {
	var w writer
	w.unsigned(r.unsigned())
	for skipped := (decoder{Module: &Module{}}); r.more(); {
		entry := reader{data: r.data, progress: r.progress}
		skipped.readImport(r)
		w.bytes(append([]byte("_"), entry.bytes()...))
		w.byte(entry.data[:len(entry.data)-len(r.data)]...)
	}
	return w
}
