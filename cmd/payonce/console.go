package main

import (
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"strings"
	"syscall"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/loopback"
)

type consoleCmd struct {
	Listen string `default:"127.0.0.1:0" placeholder:"ADDRESS" help:"A loopback address. Default: a free port of 127.0.0.1."`
	Role   string `enum:"view,bodies,act" default:"act" help:"What the link allows: one of ${enum} (${default})."`
	By     string `placeholder:"NAME" help:"Who is acting. Kept for good with each action. Default: your user name."`
}

func (c consoleCmd) Run(a *app) error {
	cfg := loopback.Config{
		Addr: strings.TrimSpace(c.Listen), Name: strings.TrimSpace(c.By), Logger: slog.New(slog.NewTextHandler(a.stderr, nil)),
		Role: map[string]console.Role{"view": console.View, "bodies": console.SeeBodies, "act": console.Act}[c.Role],
	}
	if err := loopback.CheckAddr(cfg.Addr); err != nil {
		return exitUsage.because("--listen: %v; from another machine, use ssh -L", err)
	}
	if cfg.Name == "" {
		current, err := user.Current()
		if err != nil {
			return exitUsage.because("your user has no name here; give --by")
		}
		cfg.Name = current.Username
	}
	if err := a.connect(); err != nil {
		return err
	}
	cfg.Pool, cfg.Keyring = a.pool, a.keyring
	// Unlike the other commands it catches a signal, so that an action under way logs what it has left undone.
	ctx, stop := signal.NotifyContext(a.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := loopback.Start(ctx, cfg)
	if err != nil {
		return err
	}
	defer server.Close()
	a.tell("Open this link. It works once. Press Ctrl-C to stop.")
	if err := a.print(map[string]string{"link": server.Link()}, func(p page) { p.line("%s", server.Link()) }); err != nil {
		return err
	}
	<-ctx.Done()
	stop() // a second signal ends the command at once
	return nil
}
