// Package chaos runs a workload on real processes and servers while they fail, and then has
// the workload check what happened. README.md describes the faults, the rules and the results.
//
// Package cluster starts the processes, package faults breaks them, and package phone is their
// clients. Package series keeps reports and adds them up.
//
// To add a workload, write a [Workload] (as in packages payouts, webhooks and payments) and list it in cmd.
// A program or test that calls [Run] must call [Main] first:
//
//	chaos.Main(payouts.Workload())
//	report, err := chaos.Run(ctx, payouts.Workload(), chaos.Config{…})
//
// A seed fixes the operations and the plan of faults. It cannot fix how processes interleave,
// so a failure may need several runs of its seed to show again.
package chaos
