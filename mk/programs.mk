# Programs that the scenarios run as agents, for calls that Python cannot make.

$(BUILD)/programs/uring: tests/programs/uring.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(shell pkg-config --libs liburing)

# At a fixed address, so that one process can name a byte of another's memory.
$(BUILD)/programs/attempt: $(wildcard tests/programs/attempt*)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -no-pie -o $@ $(filter %.c,$^) $(shell pkg-config --libs liburing)

# Commits random edits through a real overlay.
STAGE_TRIAL_SOURCES := $(wildcard tests/programs/stage_*.c src/base/*.c) \
	$(filter-out src/stage/review.c src/stage/patch.c,$(wildcard src/stage/*.c))

$(BUILD)/programs/stage-trials: $(STAGE_TRIAL_SOURCES:%.c=$(BUILD)/objects/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(LDLIBS)

-include $(wildcard $(BUILD)/objects/tests/programs/stage_*.d)

.PHONY: scenario-programs
scenario-programs: deps
	@$(MAKE) --no-print-directory --silent $(BUILD)/programs/uring $(BUILD)/programs/attempt $(BUILD)/programs/stage-trials

test-programs: scenario-programs
