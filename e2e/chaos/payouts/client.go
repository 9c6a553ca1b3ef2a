package payouts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

var (
	errBusy     = errors.New("the provider turned the call away")
	errNotFound = errors.New("the provider shows no such call")
)

// providerClient is an API process's way to the provider.
type providerClient struct {
	url  string
	http *http.Client
	// validFor is the longest that a call may be on its way.
	validFor time.Duration
}

func (c providerClient) transfer(ctx context.Context, path, key string, o order) (result receipt, err error) {
	err = c.call(ctx, path, key, o, &result)
	return result, err
}

func (c providerClient) search(ctx context.Context, key string) (shown entry, found bool, err error) {
	err = c.call(ctx, searchPath, key, order{}, &shown)
	if errors.Is(err, errNotFound) {
		return entry{}, false, nil
	}
	return shown, err == nil, err
}

func (c providerClient) call(ctx context.Context, path, key string, o order, result any) error {
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set(keyHeader(path), key)
	expiry := time.Now().Add(c.validFor)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(expiry) {
		expiry = deadline
	}
	req.Header.Set(expiryHeader, expiry.Format(time.RFC3339Nano))
	response, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(response.Body).Decode(result)
	case http.StatusTooManyRequests:
		return errBusy
	case http.StatusNotFound:
		return errNotFound
	}
	return fmt.Errorf("the provider answered %s", response.Status)
}
