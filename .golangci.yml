version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - funlen
    - gocognit
    - gocyclo
    - lll
    - nestif
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    funlen:
      lines: 70
      statements: 45
    gocognit:
      min-complexity: 25
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
