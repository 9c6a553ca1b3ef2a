package broken

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/payonce/payonce/attempt"
)

// newBank pays every order, finds a transfer by the key that it came with, and quotes a new rate each time.
func newBank() http.Handler {
	transfers := map[string]string{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		id := "tr_" + rand.Text()
		transfers[r.Header.Get("Idempotency-Key")] = id
		fmt.Fprint(w, id)
	})
	mux.HandleFunc("GET /transfers/{key}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, transfers[r.PathValue("key")]) })
	mux.HandleFunc("GET /rate", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "quote_"+rand.Text()) })
	mux.HandleFunc("GET /pegged-rate", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "1.08") })
	return mux
}

// call returns the bank's reply. This bank never declines, so every error is doubt.
func (e env) call(ctx context.Context, method, path string, order any) (string, error) {
	var body io.Reader
	if order != nil {
		encoded, _ := json.Marshal(order) // strings and numbers
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, e.bankURL+path, body)
	if err != nil {
		return "", err
	}
	if !e.keepsGetBody {
		request.GetBody = nil
	}
	request.Header.Set("Account", e.account)
	if e.key != "" {
		request.Header.Set("Idempotency-Key", e.key)
	}
	reply, err := e.bank.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%w: the bank answered %d", attempt.ErrInDoubt, reply.StatusCode)
	}
	return string(text), err
}
