# scripts/dist.sh runs nfpm on this for each package, in a directory whose usr/ has been filled by `make install`.
name: ${PACKAGE}
version: ${DEB_VERSION}
version_schema: none
arch: ${GOARCH}
section: utils
priority: optional
maintainer: hypkit developers
description: |
  ${SUMMARY}
  hypkit reads the transcripts of a machine's AI agents, ships them to a server or
  a data lake, and ships nothing that the machine's owner keeps local.
replaces:
  - ${REPLACES}
recommends:
  - ca-certificates
contents:
  - src: usr
    dst: /usr
    type: tree
