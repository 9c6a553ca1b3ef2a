// Runbank serves the tutorial's bank at BANK_ADDR. It pays at once and answers three seconds later,
// which leaves time to hang up on a payout, or to kill its process.
package main

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/payonce/payonce/examples/tutorial/bank"
)

func main() {
	handler := bank.Handler(func(transfer string, amount int64) {
		fmt.Printf("BANK: paid %d as %s\n", amount, transfer)
		time.Sleep(3 * time.Second)
	})
	server := &http.Server{Addr: cmp.Or(os.Getenv("BANK_ADDR"), "127.0.0.1:8081"), Handler: handler, ReadTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
