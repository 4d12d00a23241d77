# The gateway's tests with the official SDKs, and its benchmark.

.PHONY: test-sdks
test-sdks: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@tree=$$(tests/sdks/install) && ln -sfn "$$tree" $(BUILD)/sdks
	@tests/run sdks/

# It has the kernel of the kill tests, but a disk that really syncs.
OBJECTS_BUT_RING := $(filter-out %/src/kernel/ring.o,$(OBJECTS_BUT_MAIN))
$(BUILD)/objects/tests/kills/machine.o: private SOURCE_FLAGS += -I.
$(BUILD)/objects/tests/kills/machine.o: $(BUILD)/agentmon

$(BUILD)/bench/machine.o: $(BUILD)/objects/tests/kills/machine.o
	@mkdir -p $(@D)
	objcopy --localize-symbol fsync --localize-symbol fdatasync $< $@

BENCH_REPLACED = $(REPLACED) $(shell grep ^REPLACE tests/bench/gateway/daemon.c | cut -d, -f2)

$(BUILD)/bench/gateway: tests/bench/gateway.c $(wildcard tests/bench/gateway/*.c) $(BUILD)/bench/machine.o \
		$(OBJECTS_BUT_RING)
	$(CC) $(SOURCE_FLAGS) -I. $(CFLAGS) $(LDFLAGS) $(BENCH_REPLACED:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS) \
		$(shell pkg-config --libs criterion)
