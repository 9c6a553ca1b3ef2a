// Package private lets a public type serve this module's other packages without an exported method,
// which would have to be kept for good.
//
// The type embeds a [Part] under an unexported alias, and puts in it a value that has those methods:
//
//	type Store struct{ storePart }
//	type storePart = private.Part[privateStore]
//
// Another package then calls private.Of(store).Budget(). No application can, since it cannot import
// this package.
package private

// Part holds what its owner keeps from applications.
type Part[T any] struct{ value T }

// New returns a part that holds value.
func New[T any](value T) Part[T] { return Part[T]{value} }

func (p *Part[T]) private() T { return p.value }

// Of returns the value in the [Part] that owner embeds.
func Of[T any](owner interface{ private() T }) T { return owner.private() }
