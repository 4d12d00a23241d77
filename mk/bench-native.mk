# Benchmarks of the daemon's objects on a kernel that is only memory: see tests/bench/native/node.h.

NATIVE_BENCHMARKS := $(BUILD)/bench-native/records $(BUILD)/bench-native/swarm
NATIVE_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard tests/bench/native/*.c))
NATIVE_REPLACED = $(shell grep ^REPLACE tests/bench/native/node.c | cut -d, -f2)

$(NATIVE_OBJECTS): SOURCE_FLAGS += -I.
$(NATIVE_OBJECTS): | $(SKELETON)

$(NATIVE_BENCHMARKS): $(BUILD)/bench-native/%: $(addprefix $(BUILD)/objects/tests/bench/native/,%.o node.o) \
		$(OBJECTS_BUT_MAIN)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(NATIVE_REPLACED:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS)

.PHONY: bench-native
bench-native: $(NATIVE_BENCHMARKS)
	@set -e; for benchmark in $^; do $$benchmark; done

bench: | bench-native

-include $(NATIVE_OBJECTS:.o=.d)
