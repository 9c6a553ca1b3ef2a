LINT_VERSION := v2.15.0
FUZZTIME ?= 10s

.DEFAULT_GOAL := help
.PHONY: help demo serve test test-topologies test-clients test-browser chaos bench fuzz lint

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo "Missing servers are installed with apt-get or Homebrew."
	@echo "demo, serve and test use DATABASE_URL and REDIS_URL when set, and wipe nothing there."

demo: ## Show retries against the payouts API; SCENES=... picks scenes
	@[ -n "$$DATABASE_URL" ] || scripts/need postgres
	go -C examples/payouts run . demo $(SCENES)

serve: ## Keep the payouts API and the console up, with curl lines and incidents to try
	@[ -n "$$DATABASE_URL" ] || scripts/need postgres
	go -C examples/payouts run . serve

# Fault tests start their own servers, so these are needed whatever the environment names.
test: ## Run every test of every module, with the race detector
	@scripts/need postgres redis pgbouncer
	scripts/test

test-topologies: ## Run the core tests again on PgBouncer, serializable, Cluster, Sentinel and no Redis
	@scripts/need postgres redis pgbouncer
	scripts/test topologies

test-clients: ## Test with real HTTP clients, OkHttp included
	@scripts/need postgres redis jdk okhttp
	cd e2e && go test -race -count=1 -parallel 8 -tags okhttp ./clients/...

test-browser: ## Test the console in Chromium; ARGS="-screenshots DIR" also saves pictures
	@scripts/need postgres chromium
	cd e2e && go test -race -count=1 -parallel 2 -tags browser ./console $(ARGS)

chaos: ## Run payouts, webhooks and payments under faults and check the outcome; flags go in ARGS=...
	@scripts/need postgres redis
	cd e2e && go run ./chaos/cmd $(ARGS)

bench: ## Measure payonce beside the alternatives; flags go in ARGS=...
	@scripts/need postgres redis
	cd e2e && go run ./bench $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME (10s)
	@scripts/need postgres redis
	scripts/fuzz $(FUZZTIME)

lint: bin/.golangci-lint-$(LINT_VERSION) ## Lint every module; for one package, bin/golangci-lint run ./lock/...
	for module in $$(scripts/modules); do (cd "$$module" && "$(CURDIR)/bin/golangci-lint" run ./...) || exit; done

bin/.golangci-lint-$(LINT_VERSION):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	@touch $@
