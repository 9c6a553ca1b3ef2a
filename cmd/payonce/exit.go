package main

import (
	"errors"
	"fmt"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/operate"
)

type exitCode int

const (
	exitFailed    exitCode = 1 // from status, it means that it could not check
	exitUsage     exitCode = 2
	exitAttention exitCode = 3
	exitNotFound  exitCode = 4
	exitRefused   exitCode = 5 // nothing was changed
	exitPartly    exitCode = 6 // some lines of a file were applied, and others refused
)

type exitError struct {
	code exitCode
	text string
}

func (e *exitError) Error() string { return e.text }

func (c exitCode) because(format string, args ...any) error {
	return &exitError{code: c, text: fmt.Sprintf(format, args...)}
}

// explain returns the exit code and the message for a command's error.
func explain(err error) (exitCode, string) {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code, err.Error()
	}
	if e, ok := errors.AsType[*operate.Error](err); ok {
		codes := map[operate.Kind]exitCode{operate.Invalid: exitUsage, operate.NotFound: exitNotFound, operate.Refused: exitRefused}
		return codes[e.Kind], withFlagNames(e.Code, e.Text)
	}
	return exitFailed, err.Error()
}

// withFlagNames rewords an error or a warning in terms of this command's flags and variables.
func withFlagNames(code operate.Code, text string) string {
	switch code {
	case operate.CodeVersionMissing:
		return "give --seen or --attempt, as keys show printed it"
	case operate.CodeAuthorMissing:
		return "--by and --reason must not be blank"
	case operate.CodeOutcomeUnclear:
		return "give either --release, or a response with --status"
	case operate.CodeVersionRequired:
		return text + ", then pass --seen"
	case operate.CodeStatusRange:
		return "--status must be from 200 to 599"
	case operate.CodeHeaderSyntax:
		return "--header must be 'Name: value', in printable ASCII"
	case operate.CodeHeaderValue:
		return "--header: " + text
	case operate.CodeBodyFile:
		return "--body-file: " + text
	case operate.CodeBodyFileEmpty:
		return "--body-file: " + text + "; for a response with no body, leave the flag out"
	case operate.CodeBodyNotJSON:
		return text + " with --header 'Content-Type: ...'"
	case operate.CodeStepUnclear:
		return "give --step, and one of --result, --result-file and --never-happened"
	case operate.CodeStepVersion:
		return "give --seen, as keys show printed it"
	case operate.CodeResultFile:
		return "--result-file: " + text
	case operate.CodeOtherShape:
		return text + " `payonce keys show --bodies` prints that one."
	case operate.CodeRequestErased:
		return text + ", with `payonce keys resolve-step`."
	case operate.CodeKeyMissing:
		return "the service encrypts with a key that this command lacks; " + keyHint
	case operate.CodeKeyDiffers:
		return "what the service last stored is not encrypted as this one will be; " +
			"unless PAYONCE_ENCRYPTION_KEYS is as the service has it, retries will fail."
	case operate.CodeAmbiguousResource:
		return text + "; take a hash from `payonce keys list --resource-id`"
	case operate.CodeAmbiguousEvent:
		return text + "; add --source"
	case operate.CodeEventLeftOut:
		return "the event has just finished, or --type, --since or --before leaves it out"
	case operate.CodeNoPayment:
		return text + "; `payonce payments waiting` lists ids that have only facts"
	case operate.CodeNoPayout:
		return text + "; `payonce payouts waiting` lists ids that have only facts"
	}
	return text
}

const keyHint = "set PAYONCE_ENCRYPTION_KEYS as the service has it"

func withKeyHint(err error) error {
	if errors.Is(err, encryption.ErrKeyMissing) {
		return fmt.Errorf("%w; %s", err, keyHint)
	}
	return err
}
