// Package series keeps each run's report in a file, and adds the files up. So a proof that takes hours
// can be made one seed at a time.
package series

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/payonce/payonce/e2e/chaos"
)

// Size is all that the runs of one series must share.
type Size struct {
	Workload                    string
	Operations, Faults, Clients int
	Lease                       time.Duration
	Hurry                       bool
	// Kinds is empty for all kinds of fault.
	Kinds string
}

// Run is the content of one file.
type Run struct {
	Size   Size
	Seed   uint64
	Commit string
	Ended  time.Time
	Report chaos.Report
	// Void says why the run proves nothing, if it broke off or its faults did not bite. Its seed is
	// then still to be run.
	Void string `json:",omitempty"`
}

// NewRun describes a run that has just ended, from what [chaos.Run] returned.
func NewRun(size Size, seed uint64, commit string, report chaos.Report, err error) Run {
	run := Run{Size: size, Seed: seed, Commit: commit, Ended: time.Now().UTC(), Report: report}
	if err == nil && len(report.Violations) == 0 {
		err = errors.Join(report.Err(), run.checkSize())
	}
	if err != nil {
		run.Void = err.Error()
	}
	return run
}

// Save writes the run into dir. It never replaces a file, so no second try can hide a violation.
func (r Run) Save(dir string) error {
	data, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%03d-%s.json", r.Size.Workload, r.Seed, r.Ended.Format("20060102T150405.000000000"))
	path := filepath.Join(dir, name)
	// The rename keeps an interrupted write from looking like a report.
	if err := os.WriteFile(path+".part", append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// Read returns the runs in dir, and refuses any whose size is not the one given.
func Read(dir string, size Size) (runs []Run, _ error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		path := filepath.Join(dir, file.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var run Run
		if err := json.Unmarshal(data, &run); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if run.Size != size {
			return nil, fmt.Errorf("%s has another size: it is %+v, and the flags say %+v", path, run.Size, size)
		}
		runs = append(runs, run)
	}
	return runs, nil
}
