# scripts/dist.sh runs nfpm on this, in a directory whose usr/ has been filled by `make install`.
name: hypkit
version: ${DEB_VERSION}
version_schema: none
arch: ${GOARCH}
section: utils
priority: optional
maintainer: hypkit developers
description: |
  export AI-agent history to an organisation's server
  hypkit reads the transcripts of a machine's AI agents, ships them to a server or
  a data lake, and ships nothing that the machine's owner keeps local.
recommends:
  - ca-certificates
contents:
  - src: usr
    dst: /usr
    type: tree
