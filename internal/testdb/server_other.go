//go:build !unix

package testdb

import (
	"context"
	"fmt"
	"runtime"
)

func throwawayURL(context.Context) (string, error) {
	return "", fmt.Errorf("a throwaway server is not supported on %s; set DATABASE_URL", runtime.GOOS)
}
