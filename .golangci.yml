version: "2"

run:
  build-tags: [okhttp, browser]
  allow-parallel-runners: true

linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, noctx, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Deferred after a commit, its error only says that the transaction is over.
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
  exclusions:
    # Close, Flush and printing.
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [noctx]
      # Examples and small programs end with log.Fatal, as the standard library's do.
      - path: (^examples/|example.*_test\.go)
        linters: [gocritic]
        text: exitAfterDefer

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/payonce/payonce]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
