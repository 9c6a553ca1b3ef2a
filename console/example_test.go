package console_test

import (
	"context"
	"log"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/encryption"
)

// These are the application's own.
var (
	pool     *pgxpool.Pool
	keyring  *encryption.Keyring
	signedIn func(*http.Request) (name, team string)
)

func ExampleNew() {
	ctx, mux := context.Background(), http.NewServeMux()
	operators, err := console.New(ctx, console.Config{
		Pool:    pool,
		Keyring: keyring,
		Prefix:  "/ops/payonce",
		Authorize: func(r *http.Request) (string, console.Role) {
			switch name, team := signedIn(r); team {
			case "payments":
				return name, console.Act
			case "support":
				return name, console.View
			}
			return "", console.NoAccess
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer operators.Close()
	mux.Handle("/ops/payonce/", operators)
}
