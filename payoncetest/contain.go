package payoncetest

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var errGoexit = errors.New("it ended its goroutine, as t.Fatal and package require do; return an error instead")

// contain calls a function of the user's, and makes an error of a panic or a t.Fatal in it. The first would end
// every test in the binary, and the second would end a subtest before it could say what its fault was.
func contain(fn func() error) error {
	result := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("it panicked: %v\n%s", value, debug.Stack())
			}
			result <- err
		}()
		err = fn()
	}()
	return <-result
}
