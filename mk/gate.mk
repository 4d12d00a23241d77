# The gate is static, so that it opens no file and needs no rule.

$(BUILD)/agentmon-gate: src/gate/main.c include/agentmon/gate.h
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -static -s -o $@ $<

all test-programs: $(BUILD)/agentmon-gate
