version: "2"

run:
  tests: true

linters:
  default: standard
  enable: [revive]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
