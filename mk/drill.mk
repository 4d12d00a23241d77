# The drill's long tests, and the build without one surface that they need: see tests/drill/without.c.

WITHOUT := $(BUILD)/programs/agentmon-without

$(BUILD)/objects/tests/drill/without.o: $(SKELETON)

$(WITHOUT): $(BUILD)/objects/tests/drill/without.o $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=bpf_object__open_skeleton,--wrap=links_skip_attached,--wrap=proof_run -o $@ $^ $(LDLIBS)

# Every lookup passes.
$(BUILD)/without/dns.o: $(BUILD)/objects/bpf/net/dns.o
	@mkdir -p $(@D)
	sed 's/!lookup_decide([^)]*)/false/' bpf/net/dns.c >$(@:.o=.c)
	$(CLANG) $(BPF_FLAGS) $(BPF_LAYOUT) -iquote bpf/net -c -o $@ $(@:.o=.c)

$(WITHOUT)-dns.o: $(patsubst %/objects/bpf/net/dns.o,%/without/dns.o,$(BPF_OBJECTS))
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $@ $^

.PHONY: test-drill test-drill-programs
test-drill-programs: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all $(WITHOUT) $(WITHOUT)-dns.o

test-drill: test-drill-programs
	@tests/run drill_full/ drill_gateway/
	@tests/run --kernel 6.1 drill_surfaces/ drill_others/ drill_timer/

-include $(BUILD)/objects/tests/drill/without.d
