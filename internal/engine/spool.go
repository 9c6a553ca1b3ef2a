package engine

import (
	"io"
	"os"

	"github.com/payonce/payonce/internal/budget"
)

const (
	// maxTailBytes bounds what one response has beyond the limit.
	maxTailBytes = 1 << 30
	// minHeadBytes stay in memory even when the budget is full. A file would cost more than it saves.
	minHeadBytes = 16 << 10
)

// spool holds a response body: in memory while the limit and the budget allow, and the rest in a
// temporary file. Streaming the rest would send a response before it is stored.
type spool struct {
	hold    *budget.Hold
	limit   int64
	size    int64
	head    []byte
	file    *os.File
	spilled int64 // bytes in file
	noFile  bool  // the file failed, so memory is used whatever the budget says
	broken  bool  // the body is incomplete
}

func (s *spool) write(p []byte) {
	s.size += int64(len(p))
	if fits := min(int64(len(p)), s.limit-int64(len(s.head))); s.file == nil && s.makeRoom(fits) {
		s.head, p = append(s.head, p[:fits]...), p[fits:]
	}
	switch {
	case len(p) == 0, s.broken:
	case s.size-s.limit > maxTailBytes:
		s.broken = true
	case s.spill(p) != nil:
		s.broken = s.size > s.limit || !s.unspill(p)
	}
}

// makeRoom grows head for n more bytes, if the budget allows.
func (s *spool) makeRoom(n int64) bool {
	have, need := int64(cap(s.head)), int64(len(s.head))+n
	if need <= have {
		return true
	}
	size := min(max(need, 2*have), s.limit)
	if need <= minHeadBytes || s.noFile {
		s.hold.Force(size - have)
	} else if !s.hold.Grow(size - have) {
		return false
	}
	s.head = append(make([]byte, 0, size), s.head...)
	return true
}

func (s *spool) spill(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "payonce-response-"); err != nil {
			return err
		}
		// Unlinked while open, so that not even a crash leaves it behind. Windows refuses.
		_ = os.Remove(s.file.Name())
	}
	if _, err = s.file.Write(p); err == nil {
		s.spilled += int64(len(p))
	}
	return err
}

// unspill moves the body back into memory, and adds p, which the file did not take. Going over the
// budget is better than losing a handler's answer to a full or read-only disk.
func (s *spool) unspill(p []byte) bool {
	body, ok := s.whole()
	if !ok {
		return false
	}
	s.close()
	s.file, s.spilled, s.noFile = nil, 0, true
	body = append(body, p...)
	s.hold.Force(int64(cap(body) - cap(s.head)))
	s.head = body
	return true
}

// whole returns head and what the file has, in one slice.
func (s *spool) whole() (body []byte, ok bool) {
	if s.spilled == 0 {
		return s.head, true
	}
	body = make([]byte, int64(len(s.head))+s.spilled)
	_, err := s.file.ReadAt(body[copy(body, s.head):], 0)
	return body, err == nil
}

// tail is what follows head, or nil.
func (s *spool) tail() io.Reader {
	if s.file == nil {
		return nil
	}
	return io.NewSectionReader(s.file, 0, s.spilled)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
