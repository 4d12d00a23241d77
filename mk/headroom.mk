# The programs as each compiler builds them, in binaries that say how much of the verifier's limits they use.

COMPILERS := clang-14 clang-19 clang-22
HEADROOM_BUILDS := $(COMPILERS:%=$(BUILD)/headroom/%/agentmon)
# Only these hold the programs.
LOADER_OBJECTS := $(filter $(BUILD)/objects/src/kernel/%,$(OBJECTS))

$(HEADROOM_BUILDS): $(BUILD)/headroom/%/agentmon: $(BUILD)/agentmon $(BUILD)/objects/tests/headroom/measure.o
	$(MAKE) -f mk/build.mk BUILD=$(@D) VERSION=$(VERSION) CLANG=$* BPFTOOL=$(BPFTOOL) \
		LDFLAGS=-Wl,--wrap=bpf_object__load_skeleton \
		OBJECTS='$(LOADER_OBJECTS:$(BUILD)/%=$(@D)/%) $(filter-out $(LOADER_OBJECTS),$(OBJECTS)) $(lastword $^)'

.PHONY: headroom headroom-programs
headroom-programs: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent $(HEADROOM_BUILDS)

test-programs: headroom-programs

headroom: headroom-programs
	@for kernel in $(or $(KERNELS),$(MATRIX)); do \
		tests/rig/guest --kernel $$kernel -- tests/headroom/print $(HEADROOM_BUILDS) </dev/null || exit; \
	done
