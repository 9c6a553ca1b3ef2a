package budget

import (
	"errors"
	"io"
)

const (
	// firstBuffer is all that a sender gets on its word alone.
	firstBuffer = 4 << 10
	// growth trades copying against what a sender can hold beyond what it has sent.
	growth = 4
)

// ReadAll reads r to its end, or to limit bytes, and grows the hold by the capacity of the slice that it
// returns. To notice a body that is too long, pass a limit one above the longest.
//
// announced is the Content-Length, or negative. The hold grows only as bytes arrive, so a sender that
// announces much and sends nothing holds 4 KiB. Without room the error is [ErrFull], and the hold is as
// it was before. With any other error it also returns what it has read.
func (h *Hold) ReadAll(r io.Reader, announced, limit int64) ([]byte, error) {
	if announced > firstBuffer && !h.Fits(min(announced, limit)) {
		return nil, ErrFull
	}
	var body []byte
	for int64(len(body)) < limit {
		if have := int64(len(body)); len(body) == cap(body) {
			size := min(max(growth*have, firstBuffer), limit)
			if have <= announced && announced <= size {
				size = min(announced+1, limit) // one more, for the read that finds the end
			}
			if !h.Grow(size - have) {
				h.Shrink(have)
				return nil, ErrFull
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := r.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return body, err
		}
	}
	return body, nil
}
