// Package console tests the operator's console in Chromium, by keyboard alone and with scripts off.
// Its tests need the build tag "browser": run them with `make test-browser`.
package console
