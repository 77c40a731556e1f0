version: "2"

run:
  tests: true

linters:
  default: standard
  enable: [revive]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # Clients and servers in use still have these features of MCP, and code mode passes them through.
      - linters: [staticcheck]
        text: "SA1019.*the (roots|sampling) feature is deprecated"
      # The generated SQLite decides the names of the functions that it imports.
      - linters: [revive]
        path: wasmjs/internal/ops/sqlite/
        text: "var-naming: .* underscores .* method X"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
