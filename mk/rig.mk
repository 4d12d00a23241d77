# The demo and the suites that run in a guest. Each builds in a second make, which starts only once the packages are there.

export AGENTMON_BUILD := $(BUILD)
BUILD_IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# What `make test-matrix` runs on. KERNELS names others, for it and for the demo.
MATRIX := 6.1 6.12 6.18 newest 6.12-no-lsm

.PHONY: deps demo test test-docker test-programs
deps:
	@scripts/deps

demo: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@for kernel in $(or $(KERNELS),6.1); do tests/demo/run --kernel $$kernel || exit; done

test-programs: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all $(BUILD)/unit-tests $(BUILD)/kill-tests $(BUILD)/programs/agentmon-reshaped

test: test-programs
	@tests/run

test-docker: test-programs
	@tests/run docker/

.PHONY: test-matrix
test-matrix: test-programs
	@tests/run $(addprefix --kernel ,$(or $(KERNELS),$(MATRIX))) --everywhere drill_full/each_probe_once

# The topics that give the daemon the most to do.
SANITIZED_TOPICS := alerts apply config containers control label learn lockdown people record resolvers routes state swarms tiers
.PHONY: test-sanitized
test-sanitized: test-programs
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent $(BUILD)/programs/agentmon-sanitized
	@tests/run --kernel newest --sanitized $(SANITIZED_TOPICS:%=%/)

.PHONY: test-slow
test-slow: test-programs
	@tests/run $(patsubst tests/scenarios/%.sh,%/,$(shell grep -l '^# slow' tests/scenarios/*.sh))

.PHONY: test-power
test-power: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@tests/power/run
