# The demo and the suites that run in a guest. Each builds in a second make, which starts only once the packages are there.

export AGENTMON_BUILD := $(BUILD)
BUILD_IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: deps demo test test-docker test-programs
deps:
	@scripts/deps

demo: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@tests/demo/run

test-programs: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all $(BUILD)/unit-tests $(BUILD)/kill-tests $(BUILD)/programs/agentmon-reshaped

test: test-programs
	@tests/run

test-docker: test-programs
	@tests/run docker/

.PHONY: test-slow
test-slow: test-programs
	@tests/run $(patsubst tests/scenarios/%.sh,%/,$(shell grep -l '^# slow' tests/scenarios/*.sh))

.PHONY: test-power
test-power: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@tests/power/run
