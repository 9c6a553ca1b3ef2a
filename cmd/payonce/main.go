// Payonce is the operator's command. It migrates the database, reports what needs attention,
// and settles it. It reads DATABASE_URL, and PAYONCE_ENCRYPTION_KEYS if the service encrypts.
//
// Its flags, JSON fields and exit codes are kept for good; docs/cli.md lists them.
package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"
)

const description = `Operate payonce. Set DATABASE_URL, and PAYONCE_ENCRYPTION_KEYS if the service encrypts.

Exit codes: 0 done, 1 failed or could not check, 2 wrong usage, 3 needs attention, 4 not found, 5 refused, 6 partly applied.`

type commands struct {
	JSON    bool          `name:"json" help:"Print one JSON object in place of tables."`
	Timeout time.Duration `default:"30s" help:"Longest wait for one answer from the database (${default})."`

	Migrate  migrateCmd  `cmd:"" help:"Create or upgrade the tables, or print the SQL."`
	Status   statusCmd   `cmd:"" help:"Count by state, and exit with 3 if anything needs attention."`
	Console  consoleCmd  `cmd:"" help:"Serve the web console on this machine, and print a link that works once."`
	Keys     keysCmd     `cmd:"" help:"Find, resolve and erase idempotency records."`
	Events   eventsCmd   `cmd:"" help:"Find and replay received webhook events."`
	Outbox   outboxCmd   `cmd:"" help:"Find, retry and drop undelivered messages."`
	Payments paymentsCmd `cmd:"" help:"Find payments that need an operator."`
	Payouts  payoutsCmd  `cmd:"" help:"Find payouts that need an operator."`
	Prune    pruneCmd    `cmd:"" help:"Delete records and events that are past their retention."`
}

// app is what one run of the command works with. Results go to stdout; questions, warnings
// and progress to stderr.
type app struct {
	ctx             context.Context
	getenv          func(string) string
	stdin           *bufio.Reader
	stdout, stderr  io.Writer
	stdinIsTerminal bool // or another character device
	json            bool
	timeout         time.Duration
	database
}

// Signals are left alone: every change is a transaction of its own, so it is safe to interrupt.
func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Getenv, os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, getenv func(string) string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{ctx: ctx, getenv: getenv, stdin: bufio.NewReader(stdin), stdout: stdout, stderr: stderr}
	if file, ok := stdin.(*os.File); ok {
		info, err := file.Stat()
		a.stdinIsTerminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	defer a.close()
	err := a.execute(args)
	if err == nil {
		return 0
	}
	code, message := explain(err)
	a.tell("payonce: %s", message)
	return int(code)
}

func (a *app) execute(args []string) error {
	var cli commands
	var helped bool
	parser, err := kong.New(&cli, kong.Name("payonce"), kong.Description(description),
		kong.Writers(a.stdout, a.stderr), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Exit(func(int) { helped = true }),
		valueMapper(parseTime), valueMapper(parseDuration), valueMapper(parseNumber[int]), valueMapper(parseNumber[limit]))
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	// The parser would replace such bytes without a word, and a body or a result is stored for good.
	if !utf8.ValidString(strings.Join(args, " ")) {
		return exitUsage.because("an argument is not UTF-8; set the terminal to UTF-8, or give a body or a result in a file")
	}
	selected, err := parser.Parse(args)
	switch {
	case helped:
		return nil
	case err != nil && slices.ContainsFunc(args, hasLongDash):
		return exitUsage.because("an argument begins with a long dash, as a word processor writes it; a flag begins with two hyphens")
	case err != nil:
		return exitUsage.because("%s (see --help)", withoutSecrets(err))
	case cli.Timeout <= 0:
		return exitUsage.because("--timeout must be positive")
	}
	a.json, a.timeout = cli.JSON, cli.Timeout
	return a.runNoting(selected)
}

// withoutSecrets rewords the parser's errors that could quote a raw key or a database URL.
func withoutSecrets(err error) string {
	text := err.Error()
	switch {
	case strings.HasPrefix(text, "--key:"):
		return "--key needs one value; write --key=VALUE, or --key - to read it from stdin"
	case strings.HasPrefix(text, "unexpected argument"):
		if _, guess, ok := strings.Cut(text, ", did you mean "); ok {
			return "unexpected argument; did you mean " + guess
		}
		return "unexpected argument"
	}
	return text
}
