# The soak, and the stand-in for another release that it and the upgrade scenarios need.

RESHAPED := $(BUILD)/reshaped
# Only these see the structs that the stand-in changes.
RESHAPED_OBJECTS := $(filter $(addprefix $(BUILD)/objects/src/,kernel/% node/% broker/% api/% kube/node/%),$(OBJECTS))

$(BUILD)/programs/agentmon-reshaped: $(BUILD)/agentmon tests/soak/reshape
	@mkdir -p $(@D)
	tests/soak/reshape $(RESHAPED)
	$(MAKE) -C $(RESHAPED) -f $(CURDIR)/mk/build.mk BUILD=build VERSION=$(VERSION) CLANG=$(CLANG) BPFTOOL=$(BPFTOOL) \
		OBJECTS='$(RESHAPED_OBJECTS:$(BUILD)/%=build/%) $(abspath $(filter-out $(RESHAPED_OBJECTS),$(OBJECTS)))'
	cp $(RESHAPED)/build/agentmon $@

$(BUILD)/programs/soak_agent: tests/soak/agent.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

.PHONY: soak
soak: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent $(BUILD)/programs/agentmon-reshaped $(BUILD)/programs/soak_agent
	@tests/soak/run
