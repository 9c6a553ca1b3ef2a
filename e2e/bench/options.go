package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

type options struct {
	scenarios             []scenario
	rounds, clients, pool int
	records               int
	round, soakLength     time.Duration
	settings              map[string]string
	only                  []string
	profiles, chart       string
}

// parseOptions explains any mistake on out.
func parseOptions(args []string, out io.Writer) (options, error) {
	o := options{
		scenarios: slices.DeleteFunc(scenarios(), func(s scenario) bool { return s.name == "soak" }),
		// The defaults would checkpoint every few seconds, in whichever round happened to be running.
		settings: map[string]string{"shared_buffers": "1GB", "max_wal_size": "4GB"},
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.Func("scenarios", "comma-separated `names`, or all (default: all but soak)", o.pickScenarios)
	flags.Func("only", "comma-separated `names` of the contenders to run side by side (default: all)", o.pickContenders)
	flags.IntVar(&o.rounds, "rounds", 5, "measured rounds per contender")
	flags.DurationVar(&o.round, "round", 2*time.Second, "length of a round")
	flags.IntVar(&o.clients, "clients", 256, "concurrent clients")
	flags.IntVar(&o.pool, "pool", 32, "size of each contender's Postgres pool and Redis pool")
	flags.IntVar(&o.records, "records", 2_000_000, "records in the large table; the others hold a tenth")
	flags.DurationVar(&o.soakLength, "soak", 5*time.Minute, "length of the soak")
	flags.Func("set", "a Postgres setting as `name=value`; may be repeated", o.set)
	flags.StringVar(&o.profiles, "profiles", "", "write each API's CPU and heap profiles into this `directory`")
	flags.StringVar(&o.chart, "chart", "", "write the throughput of the side-by-side scenarios to this SVG `file`")
	flags.Usage = func() {
		flags.PrintDefaults()
		fmt.Fprintln(out, "\nScenarios:")
		for _, s := range scenarios() {
			fmt.Fprintf(out, "  %-19s %s\n", s.name, s.title)
		}
		fmt.Fprintln(out, "\nContenders:")
		for _, c := range contenders() {
			fmt.Fprintf(out, "  %-19s %s\n", c.name, c.label)
		}
	}
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	var err error
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; name scenarios with -scenarios", flags.Arg(0))
	case min(o.rounds, o.clients, o.pool) < 1 || o.records < 10:
		err = errors.New("-rounds, -clients and -pool must be at least 1, and -records at least 10")
	case o.round < 10*time.Millisecond || o.soakLength < time.Second:
		err = errors.New("-round must be at least 10ms, and -soak at least 1s")
	}
	if err != nil {
		fmt.Fprintln(out, err)
	}
	return o, err
}

func usageStatus(err error) int {
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	return 2
}

func (o *options) pickScenarios(list string) error {
	all := scenarios()
	if list == "all" {
		o.scenarios = all
		return nil
	}
	o.scenarios = nil
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no scenario %q", name)
		}
		o.scenarios = append(o.scenarios, all[i])
	}
	return nil
}

func (o *options) pickContenders(list string) error {
	o.only = strings.Split(list, ",")
	for _, name := range o.only {
		if _, err := findContender(name); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) set(setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok {
		return errors.New("write it as name=value")
	}
	o.settings[name] = value
	return nil
}
