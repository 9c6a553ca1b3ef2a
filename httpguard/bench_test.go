package httpguard_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
)

// BenchmarkSmallRequest is for the allocations of the ordinary request. Its time is mostly Postgres's.
func BenchmarkSmallRequest(b *testing.B) {
	pool := testenv.Pool(b, testenv.OwnDatabaseURL(b))
	require.NoError(b, migrations.Up(b.Context(), pool))
	store, err := records.Open(b.Context(), pool, records.Config{PruneInterval: -1})
	require.NoError(b, err)
	defer store.Close()
	guard, err := httpguard.New(httpguard.Config{Store: store, Scope: httpguard.SingleTenant})
	require.NoError(b, err)
	handler := guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"id":"po_1"}`)) }))

	for name, key := range map[string]func() string{"new": rand.Text, "replay": func() string { return "k" }} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/pay", strings.NewReader(`{"amount":10}`))
				r.Header.Set("Idempotency-Key", key())
				if handler.ServeHTTP(w, r); w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
}
