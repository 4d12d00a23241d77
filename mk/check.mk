# The tests that need no guest, and the linters.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TEST_FLAGS = $(SOURCE_FLAGS) -I. -Itests/unit
SANITIZED := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out src/cli/main.c,$(SOURCES)))
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(wildcard tests/unit/*.c tests/unit/*/*.c)) $(SANITIZED)

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(filter $(BUILD)/sanitized/tests/unit/kernel/% $(BUILD)/sanitized/src/kernel/%,$(UNIT_OBJECTS)): $(SKELETON)

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs criterion)

# The daemon of `make test-sanitized`.
$(BUILD)/programs/agentmon-sanitized: $(SANITIZED) $(BUILD)/sanitized/src/cli/main.o
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS)

.PHONY: test-unit lint format
test-unit: $(BUILD)/unit-tests $(BUILD)/kill-tests
	$(BUILD)/unit-tests
	$(BUILD)/kill-tests

C_FILES = $(shell find bpf include src tests vmlinux -name '*.[ch]' 2>/dev/null)
SHELL_FILES = $(shell grep -rlE '^(\#!/.*sh$$|\# shellcheck shell=)' .ci deploy examples scripts tests 2>/dev/null)
TIDIED = $(patsubst %,$(BUILD)/tidied/%.ok,$(filter %.c,$(C_FILES)))
# The analyzer's budget of states for one function. Nearly all of the lint's time goes there.
LINT_NODES ?= 50000
TIDY = clang-tidy --quiet $(addprefix --extra-arg=,-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(LINT_NODES))

$(BUILD)/tidied/bpf/%.ok: bpf/% .clang-tidy $(filter %.h,$(C_FILES))
	$(TIDY) $< -- $(BPF_FLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/tidied/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) $(SKELETON)
	$(TIDY) $< -- $(TEST_FLAGS)
	@mkdir -p $(@D) && touch $@

lint: $(TIDIED)
	scripts/check-layers
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck --external-sources $(SHELL_FILES)

format:
	clang-format -i $(C_FILES)

-include $(UNIT_OBJECTS:.o=.d)

# The daemon's objects on a kernel of shared memory, to be killed at each step: see tests/kills/machine.h.

KILL_OBJECTS := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(wildcard tests/kills/*.c))
REPLACED = $(shell grep ^REPLACE tests/kills/machine.c | cut -d, -f2)

$(KILL_OBJECTS): | $(SKELETON)

$(BUILD)/kill-tests: $(KILL_OBJECTS) $(filter-out %/src/kernel/ring.o,$(SANITIZED))
	$(CC) $(SANITIZE) $(REPLACED:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs criterion)

-include $(KILL_OBJECTS:.o=.d)
