version: 2
project_name: jsandbox

before:
  hooks:
    - sh -c 'deploy/notices >THIRD_PARTY_NOTICES.txt'

builds:
  - main: ./cmd/jsandbox
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The version comes from the tag, through Go's own build information.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, NOTICE.md, THIRD_PARTY_NOTICES.txt, README.md, CHANGELOG.md, docs/*, examples/*]

source:
  enabled: true

checksum:
  name_template: checksums.txt
