package budget

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

// fill takes holds of one size until one is refused, and returns how many it got.
func fill(b *Budget, party func(i int) string, size int64) (n int) {
	for ; ; n++ {
		if h := b.Hold(party(n)); !h.Grow(size) {
			return n
		}
	}
}

func one(party string) func(int) string { return func(int) string { return party } }
func many(i int) string                 { return fmt.Sprint(i) }

func TestAPartyHoldsNoMoreThanItLeavesFree(t *testing.T) {
	b := New(0)
	for i, want := range []int{96, 48, 24} {
		if got := fill(b, one(many(i)), mib); got != want {
			t.Errorf("party %d got %d MiB, want %d", i, got, want)
		}
	}
	if h := b.Hold("0"); !h.Grow(Small) {
		t.Error("a party's large holds kept its own small one out")
	}
}

func TestLargeHoldsLeaveAQuarterToSmallOnes(t *testing.T) {
	b := New(16 * mib)
	if got := fill(b, many, mib); got != 12 {
		t.Errorf("large holds got %d MiB, want 12", got)
	}
	forced := b.Hold("forced")
	forced.Force(100 * mib)
	if got := fill(b, many, Small) * Small; got != 4*mib {
		t.Errorf("small holds got %d bytes, want 4 MiB", got)
	}
}

func TestTheOnlyLargeHoldIsAdmittedUnderAnyLimit(t *testing.T) {
	b := New(1)
	first, second := b.Hold("a"), b.Hold("b")
	if !first.Grow(mib) || !first.Grow(8*mib) || second.Grow(mib) {
		t.Fatal("want the first admitted, and the second refused")
	}
	first.Release()
	first.Release()
	if !second.Grow(mib) || b.Held() != mib {
		t.Fatalf("%d bytes are held, want only the second's", b.Held())
	}
}

func TestMoveIsRefusedByAFullPartyAndLeavesNothingBehind(t *testing.T) {
	b := New(16 * mib)
	full, h := b.Hold("full"), b.Hold("")
	full.Force(6 * mib)
	if !h.Grow(mib) || h.Move("full") || !h.Move("other") {
		t.Fatal("want only the move to the full party refused")
	}
	h.Shrink(mib - 1)
	h.Release()
	full.Release()
	if b.Held() != 0 || len(b.small.parties)+len(b.large.parties) != 0 {
		t.Fatalf("left behind: %v, %v", b.small, b.large)
	}
}

func TestASmallHoldAllocatesNothing(t *testing.T) {
	b := New(0)
	allocs := testing.AllocsPerRun(100, func() {
		h := b.Hold("a")
		h.Grow(100)
		h.Force(100)
		h.Release()
	})
	if allocs != 0 {
		t.Fatalf("%v allocations", allocs)
	}
}

func TestReadAllHoldsWhatItReturns(t *testing.T) {
	const limit = 100_000
	for _, size := range []int{0, 1, firstBuffer, firstBuffer + 1, limit, limit + 5} {
		for _, announced := range []int{-1, 0, size / 2, size, 2 * size} {
			b, sent := New(0), bytes.Repeat([]byte("x"), size)
			h := b.Hold("")
			body, err := h.ReadAll(iotest.HalfReader(bytes.NewReader(sent)), int64(announced), limit)
			if err != nil || !bytes.Equal(body, sent[:min(size, limit)]) || b.Held() != int64(cap(body)) {
				t.Errorf("%d bytes announced as %d: read %d, held %d, %v", size, announced, len(body), b.Held(), err)
			}
		}
	}
}

func TestAnAnnouncementHoldsLittle(t *testing.T) {
	b := New(0)
	h := b.Hold("")
	_, err := h.ReadAll(iotest.ErrReader(io.ErrUnexpectedEOF), 25*mib, 26*mib)
	if !errors.Is(err, io.ErrUnexpectedEOF) || b.Held() != firstBuffer {
		t.Fatalf("held %d, %v", b.Held(), err)
	}
}

func TestARefusedReadHoldsNothing(t *testing.T) {
	b := New(mib)
	other := b.Hold("other")
	other.Force(mib)
	for _, announced := range []int64{-1, mib} {
		h := b.Hold("")
		_, err := h.ReadAll(strings.NewReader(strings.Repeat("x", mib)), announced, 2*mib)
		if !errors.Is(err, ErrFull) || b.Held() != mib {
			t.Errorf("announced %d: held %d, %v", announced, b.Held(), err)
		}
	}
}

func TestAPartysBacklogDoesNotGoBeforeAnotherParty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, served := NewTurns(1), make(chan string, 6)
		for _, party := range []string{"a", "a", "a", "a", "a", "b"} {
			go func() {
				done, err := turns.Take(t.Context(), party, 3500*time.Millisecond)
				if err != nil {
					served <- "refused"
					return
				}
				served <- party
				time.Sleep(time.Second)
				done()
			}()
			synctest.Wait()
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		var got []string
		for range cap(served) {
			got = append(got, <-served)
		}
		if want := []string{"a", "b", "a", "a", "refused", "refused"}; !slices.Equal(got, want) || len(turns.lines) != 0 {
			t.Fatalf("served %v, want %v; %d lines are left", got, want, len(turns.lines))
		}
	})
}
