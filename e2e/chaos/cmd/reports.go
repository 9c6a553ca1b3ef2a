package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/series"
)

func (r runner) size() series.Size {
	return series.Size{
		Workload: r.workload.Name, Operations: r.cfg.Operations, Faults: r.cfg.Faults, Clients: r.cfg.Clients,
		Lease: r.cfg.Lease, Hurry: r.cfg.Hurry, Kinds: strings.Join(r.cfg.Kinds, ","),
	}
}

func (r runner) sum(dir string, seeds []uint64) (series.Sum, error) {
	runs, err := series.Read(dir, r.size())
	if err != nil {
		return series.Sum{}, err
	}
	return series.Add(runs, seeds)
}

// printSum adds up the reports in dir, and fails unless all the seeds are there and have passed.
func (r runner) printSum(dir string, seeds []uint64) error {
	sum, err := r.sum(dir, seeds)
	if err != nil {
		return err
	}
	fmt.Printf("\n%v\n\n", sum)
	return sum.Err()
}

// runAndKeep runs those of the seeds that have no report in dir yet, and keeps their reports there.
func (r runner) runAndKeep(ctx context.Context, dir string, seeds []uint64) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	sum, err := r.sum(dir, seeds)
	if err != nil {
		return err
	}
	commit, err := currentCommit(ctx)
	if err != nil {
		return err
	}
	err = r.run(ctx, sum.Missing, func(seed uint64, report chaos.Report, err error) error {
		return series.NewRun(r.size(), seed, commit, report, err).Save(dir)
	})
	return errors.Join(err, r.printSum(dir, seeds))
}

// currentCommit asks git, because `go run` puts no commit into the program.
func currentCommit(ctx context.Context) (string, error) {
	commit, commitErr := exec.CommandContext(ctx, "git", "rev-parse", "HEAD").Output()
	changes, changesErr := exec.CommandContext(ctx, "git", "status", "--porcelain").Output()
	if err := errors.Join(commitErr, changesErr); err != nil {
		return "", fmt.Errorf("a report names its commit, so -reports must run in a git checkout: %w", err)
	}
	name := strings.TrimSpace(string(commit))
	if len(changes) > 0 {
		name += " with uncommitted changes"
	}
	return name, nil
}
