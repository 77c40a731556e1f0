package mcpserver

import (
	"bytes"
	"cmp"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"
)

// form is how a file is put in a result.
type form int

const (
	formBinary form = iota
	formText
	formImage
)

// classify goes by content before name, since a script may give a file any name.
func classify(name string, content []byte) (mimeType string, _ form) {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	textual, binary := textType(extension), binaryType(extension)
	text := isText(content)
	if text && textual != "" {
		return textual, formText
	}
	switch sniffed := http.DetectContentType(content); sniffed {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return sniffed, formImage
	}
	if text && (binary == "" || len(content) == 0) {
		return cmp.Or(binary, "text/plain"), formText
	}
	return cmp.Or(binary, textual, "application/octet-stream"), formBinary
}

func isText(content []byte) bool {
	return utf8.Valid(content) && !bytes.ContainsFunc(content, func(r rune) bool {
		return r < ' ' && !strings.ContainsRune("\t\n\r\f\x1b", r)
	})
}

// The tables are ours because package mime's depend on the host's own files.

func textType(extension string) string {
	switch extension {
	case "txt", "log":
		return "text/plain"
	case "csv", "css", "html":
		return "text/" + extension
	case "htm":
		return "text/html"
	case "tsv":
		return "text/tab-separated-values"
	case "md", "markdown":
		return "text/markdown"
	case "js", "mjs", "cjs":
		return "text/javascript"
	case "ics":
		return "text/calendar"
	case "vcf":
		return "text/vcard"
	case "json", "xml", "yaml", "toml", "sql":
		return "application/" + extension
	case "yml":
		return "application/yaml"
	case "jsonl", "ndjson":
		return "application/x-ndjson"
	case "geojson":
		return "application/geo+json"
	case "svg":
		return "image/svg+xml"
	}
	return ""
}

func binaryType(extension string) string {
	switch extension {
	case "png", "jpeg", "gif", "webp", "avif", "bmp", "tiff":
		return "image/" + extension
	case "jpg":
		return "image/jpeg"
	case "ico":
		return "image/vnd.microsoft.icon"
	case "pdf", "zip", "wasm":
		return "application/" + extension
	case "gz", "tgz":
		return "application/gzip"
	case "tar":
		return "application/x-tar"
	case "docx":
		return "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	case "xlsx":
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	case "pptx":
		return "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	case "mp3":
		return "audio/mpeg"
	case "wav", "ogg", "flac", "aac":
		return "audio/" + extension
	case "mp4", "webm":
		return "video/" + extension
	case "ttf", "otf", "woff", "woff2":
		return "font/" + extension
	case "bin":
		return "application/octet-stream"
	}
	return ""
}
