// Package decompress undoes the content codings of a request body, within a limit. Fingerprints depend
// on which bodies it accepts, so that must never change.
package decompress

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
)

// maxCodings bounds the work that one Content-Encoding header can ask for.
const maxCodings = 4

var (
	// ErrUndecodable means that a coding is unknown, or the body is not in it.
	ErrUndecodable = errors.New("the body can't be decompressed")
	// ErrTooLarge means that the body expands to more than the limit.
	ErrTooLarge = errors.New("the decompressed body is too large")
)

// Body undoes the codings that a Content-Encoding header lists, the last one first.
func Body(body []byte, codings string, limit int64) ([]byte, error) {
	codings = strings.ToLower(strings.TrimSpace(codings))
	if codings == "" || len(body) == 0 {
		return body, nil
	}
	if strings.Count(codings, ",") >= maxCodings {
		return nil, ErrUndecodable
	}
	for _, coding := range slices.Backward(strings.Split(codings, ",")) {
		var err error
		switch strings.TrimSpace(coding) {
		case "", "identity":
		case "gzip", "x-gzip":
			body, err = inflate(body, limit, gzip.NewReader)
		case "deflate":
			body, err = inflateEither(body, limit)
		default:
			err = ErrUndecodable
		}
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

// StatedSize is the size that a gzip body claims to expand to, and 0 for any other. It costs nothing, and
// may be false.
func StatedSize(body []byte, codings string) int64 {
	if len(body) < 4 || !strings.EqualFold(codings, "gzip") {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(body[len(body)-4:]))
}

// inflateEither reads "deflate", which HTTP defines as zlib and some clients
// send without the zlib wrapper.
func inflateEither(body []byte, limit int64) ([]byte, error) {
	plain, err := inflate(body, limit, zlib.NewReader)
	if !errors.Is(err, ErrUndecodable) {
		return plain, err
	}
	return inflate(body, limit, func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil })
}

func inflate[R io.Reader](body []byte, limit int64, open func(io.Reader) (R, error)) ([]byte, error) {
	// The decoders don't read ahead in a bytes.Reader, so what is left in it came
	// after the stream.
	source := bytes.NewReader(body)
	stream, err := open(source)
	if err != nil {
		return nil, ErrUndecodable
	}
	plain, err := io.ReadAll(io.LimitReader(stream, min(limit, math.MaxInt64-1)+1))
	switch {
	case int64(len(plain)) > limit:
		return nil, ErrTooLarge
	case err != nil, source.Len() > 0:
		return nil, ErrUndecodable
	}
	return plain, nil
}
