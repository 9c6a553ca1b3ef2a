package records

import (
	"github.com/payonce/payonce/internal/private"
)

// privateStore and privateClaim add the methods that only payonce's own packages call, through
// private.Of.
type (
	privateStore struct{ *Store }
	privateClaim struct{ *Claim }

	storePart = private.Part[privateStore]
	claimPart = private.Part[privateClaim]
)
