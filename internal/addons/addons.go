// Package addons names what a script can use in place of a package that needs a native addon, where there is no Docker.
// The names appear only in error messages: no package is ever replaced by another.
package addons

import "cmp"

const (
	sqlite = "node:sqlite (DatabaseSync), which is built in"
	bcrypt = "hash-wasm or bcryptjs"
	argon2 = "hash-wasm"
	canvas = "canvaskit-wasm, or write an SVG file, which is returned with a picture"
	pdf    = "unpdf"
	duckDB = "node:sqlite, with hyparquet to read Parquet files"
)

// substitutes holds only packages that have been run in the embedded engine.
var substitutes = map[string]string{
	"better-sqlite3":   sqlite,
	"sqlite3":          sqlite,
	"bcrypt":           bcrypt,
	"@node-rs/bcrypt":  bcrypt,
	"argon2":           argon2,
	"@node-rs/argon2":  argon2,
	"canvas":           canvas,
	"@napi-rs/canvas":  canvas,
	"skia-canvas":      canvas,
	"sharp":            "jimp, or @resvg/resvg-wasm to render SVG",
	"@resvg/resvg-js":  "@resvg/resvg-wasm",
	"esbuild":          "esbuild-wasm",
	"rollup":           "@rollup/wasm-node",
	"pdf-parse":        pdf,
	"pdfjs-dist":       pdf,
	"libsql":           sqlite,
	"duckdb":           duckDB,
	"@duckdb/node-api": duckDB,
	"nodejs-polars":    duckDB,
	"jest":             "jest@29, which has no addon",
	"vitest":           "node:test or mocha",
}

// Advice returns a sentence about the first of these packages that has a known substitute, or else a general one.
func Advice(packages ...string) string {
	const general = "Packages that are written in JavaScript or built as WebAssembly run without Docker."
	return cmp.Or(Substitute(packages...), general)
}

// Substitute is like [Advice], but empty where no substitute is known.
func Substitute(packages ...string) string {
	for _, name := range packages {
		if substitute, ok := substitutes[name]; ok {
			return "In place of " + name + ", use " + substitute + "."
		}
	}
	return ""
}
