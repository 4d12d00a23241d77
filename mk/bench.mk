# Measurements for the docs. They print figures and judge nothing, since a busy machine would fail them.

BENCHMARKS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))

$(BUILD)/bench/%: tests/bench/%.c $(filter-out %/src/cli/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: bench
bench: $(BENCHMARKS)
	@set -e; for benchmark in $^; do $$benchmark; done

# It simulates a cluster as the unit tests do.
$(BUILD)/bench/cluster: tests/unit/kube/api.c tests/unit/kube/fleet.c
$(BUILD)/bench/cluster: private SOURCE_FLAGS += -Itests/unit
