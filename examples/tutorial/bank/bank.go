// Package bank is the pretend bank of docs/tutorial.md. Send stands for a provider's SDK.
package bank

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// Send asks the bank at url to pay amount, and returns the transfer's id. The bank pays once for each key.
func Send(ctx context.Context, url, key string, amount int64) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/transfers", strings.NewReader(fmt.Sprint(amount)))
	if err != nil {
		return "", err
	}
	request.Header.Set("Idempotency-Key", key)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the bank answered %s", reply.Status)
	}
	transfer, err := io.ReadAll(io.LimitReader(reply.Body, 100))
	return string(transfer), err
}

// Handler is the bank's side of [Send]. It calls paid for each new key, and answers when that returns.
func Handler(paid func(transfer string, amount int64)) http.Handler {
	var transfers sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, readErr := io.ReadAll(http.MaxBytesReader(w, r.Body, 100))
		amount, err := strconv.ParseInt(string(body), 10, 64)
		key := r.Header.Get("Idempotency-Key")
		if readErr != nil || err != nil || key == "" {
			http.Error(w, "send an Idempotency-Key, and the amount as the body", http.StatusBadRequest)
			return
		}
		transfer, repeated := transfers.LoadOrStore(key, "tr_"+rand.Text())
		if !repeated {
			paid(transfer.(string), amount)
		}
		fmt.Fprint(w, transfer)
	})
}
