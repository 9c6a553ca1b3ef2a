package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	webhookTimeout = 10 * time.Second
	webhookLanes   = 8 // payments and transfers whose events are being sent at once
)

// Endpoint is where the provider sends its Standard Webhooks.
type Endpoint struct {
	// URL is called for each delivery, concurrently, so that it can spread them over processes.
	URL func() string
	// Secret is "whsec_" and base64.
	Secret string
	// GiveUpAfter is after how many failed passes an event is sent no more. Default 0: never.
	GiveUpAfter int
}

// Delivery is one event, sent twice at once.
type Delivery struct {
	EventID string
	// Notice is an event about a payment. Of one about a transfer, it has only the Type.
	Notice
	// Transfer is an event about a transfer, or else zero.
	Transfer TransferNotice
	// Statuses are the two answers. 0 means that there was none.
	Statuses [2]int
}

func (d *Delivery) body() ([]byte, error) {
	if d.Transfer.Type != "" {
		return json.Marshal(d.Transfer)
	}
	return json.Marshal(d.Notice)
}

// queue gives an event its id, and keeps it until it is acknowledged.
func (s *Simulator) queue(d Delivery) {
	d.EventID = fmt.Sprintf("evt_%d", len(s.webhooks)+1)
	s.unacknowledged[len(s.webhooks)] = 0
	s.webhooks = append(s.webhooks, d)
}

// Unacknowledged counts the events that have yet to get a 2xx. Those that were dropped or given up are not among them.
func (s *Simulator) Unacknowledged() int {
	s.lock()
	defer s.mu.Unlock()
	return len(s.unacknowledged)
}

// SendWebhooks calls [Simulator.DeliverWebhooks] after every pause until ctx ends, and then returns
// nil. So events come late, and are retried until they are acknowledged.
func (s *Simulator) SendWebhooks(ctx context.Context, to Endpoint, pause time.Duration) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		if _, err := s.DeliverWebhooks(ctx, to); err != nil {
			return err
		}
	}
}

// DeliverWebhooks makes one pass over the unacknowledged events. A payment's or a transfer's go
// newest first, and each goes twice. A failed delivery is no error: its event stays for the next pass.
func (s *Simulator) DeliverWebhooks(ctx context.Context, to Endpoint) ([]Delivery, error) {
	signer, err := standardwebhooks.NewWebhook(to.Secret)
	if err != nil {
		return nil, fmt.Errorf("provider: Endpoint.Secret: %w", err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * webhookLanes}, Timeout: webhookTimeout}
	defer client.CloseIdleConnections()

	s.lock()
	due, webhooks := slices.Sorted(maps.Keys(s.unacknowledged)), s.webhooks // webhooks only grows
	s.mu.Unlock()
	slices.Reverse(due)
	deliveries, bySubject := make([]Delivery, len(due)), map[string][]int{}
	for i, n := range due {
		deliveries[i] = webhooks[n]
		subject := cmp.Or(webhooks[n].Transfer.Transfer, webhooks[n].Payment)
		bySubject[subject] = append(bySubject[subject], i)
	}

	var wg sync.WaitGroup
	lanes := make(chan struct{}, webhookLanes)
	for _, positions := range bySubject {
		lanes <- struct{}{}
		wg.Go(func() {
			defer func() { <-lanes }()
			for _, i := range positions {
				s.notePass(due[i], deliveries[i].sendTwice(ctx, client, signer, to), to.GiveUpAfter)
			}
		})
	}
	wg.Wait()
	return deliveries, nil
}

// notePass keeps an event for the next pass, unless it was acknowledged or has failed too often.
func (s *Simulator) notePass(position int, acknowledged bool, giveUpAfter int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	failures, waiting := s.unacknowledged[position] // a concurrent pass may have delivered it
	if acknowledged || (giveUpAfter > 0 && failures+1 >= giveUpAfter) {
		delete(s.unacknowledged, position)
	} else if waiting {
		s.unacknowledged[position]++
	}
}

func (d *Delivery) sendTwice(ctx context.Context, client *http.Client, signer *standardwebhooks.Webhook, to Endpoint) (acknowledged bool) {
	var wg sync.WaitGroup
	for i := range d.Statuses {
		wg.Go(func() { d.Statuses[i], _ = d.post(ctx, client, signer, to.URL()) }) // status 0 says that it failed
	}
	wg.Wait()
	return d.Statuses[0]/100 == 2 || d.Statuses[1]/100 == 2
}

func (d *Delivery) post(ctx context.Context, client *http.Client, signer *standardwebhooks.Webhook, url string) (int, error) {
	body, err := d.body()
	if err != nil {
		return 0, err
	}
	now := time.Now()
	signature, err := signer.Sign(d.EventID, now, body)
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", d.EventID)
	req.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	req.Header.Set("Webhook-Signature", signature)
	resp, err := client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(resp.Body, maxBodyBytes))
	return resp.StatusCode, err
}
