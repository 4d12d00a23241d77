# Measurements for the docs. They print figures and judge nothing, since a busy machine would fail them.

BENCHMARKS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))

$(BUILD)/bench/%: tests/bench/%.c $(OBJECTS_BUT_MAIN)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: bench
bench: $(BENCHMARKS)
	@set -e; for benchmark in $^; do $$benchmark; done
	@$(MAKE) --no-print-directory bench-guest

# It simulates a cluster as the unit tests do.
$(BUILD)/bench/cluster: tests/unit/kube/api.c tests/unit/kube/fleet.c
$(BUILD)/bench/cluster: private SOURCE_FLAGS += -Itests/unit

# What confinement costs, in a guest: see docs/performance.md.

GUEST_BENCH := $(BUILD)/bench/guest
GUEST_BENCH_PROGRAMS := $(addprefix $(GUEST_BENCH)/,work peer start crowd)

$(GUEST_BENCH)/work: $(addprefix tests/bench/guest/,busy.c confine.c loads.c) $(BUILD)/objects/src/base/clock.o
$(GUEST_BENCH)/start: tests/bench/guest/busy.c
$(GUEST_BENCH)/crowd: $(OBJECTS_BUT_MAIN)

$(GUEST_BENCH_PROGRAMS): $(GUEST_BENCH)/%: tests/bench/guest/%.c $(wildcard tests/bench/guest/*.h)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter-out %.h,$^) $(LDLIBS)

$(GUEST_BENCH)/root.tar: tests/bench/guest/root
	@mkdir -p $(@D)
	$< $@

.PHONY: bench-guest bench-guest-programs
bench-guest-programs: all $(GUEST_BENCH_PROGRAMS) $(GUEST_BENCH)/root.tar

bench-guest: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent bench-guest-programs
	@tests/bench/guest/run $(ROWS)
