# Fuzzes each parser natively. Its corpus grows in $(FUZZ)/corpus, and a failing input is saved in $(FUZZ).

FUZZ_SECONDS ?= 30
FUZZ := $(BUILD)/fuzz
FUZZERS := dns edns tls hello policy config control record watch request reply redact git event note
FUZZED := base/% schema/% policy/% config/% alert/% outbox/% control/% record/% tiers/% kube/api/% gateway/% redact/% \
	survey/git_c% survey/found.c report/html.c report/items.c host/network.c node/event_text.c
FUZZ_LIBRARY := $(patsubst %.c,$(FUZZ)/%.o,tests/unit/packets/builders.c tests/unit/packets/events.c \
	$(filter-out src/alert/alerting.c,$(filter $(addprefix src/,$(FUZZED)),$(SOURCES))))

$(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/library.a: $(FUZZ_LIBRARY)
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS:%=$(FUZZ)/%): FUZZ_MAIN := -fsanitize=fuzzer
$(FUZZ)/config: FUZZ_MAIN += -Wl,--wrap=file_read
$(FUZZERS:%=$(FUZZ)/%) $(FUZZ)/seeds: $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZ)/library.a
	$(CLANG) $(SANITIZE) $(FUZZ_MAIN) -o $@ $^ -lresolv $(LDLIBS)

$(FUZZ)/seeded: $(FUZZ)/seeds $(wildcard tests/fuzz/seeds/*/*)
	mkdir -p $(FUZZERS:%=$(FUZZ)/corpus/%)
	cp -r tests/fuzz/seeds/* $(FUZZ)/corpus
	cp policy/examples/* $(FUZZ)/corpus/policy
	cp deploy/config.yaml $(FUZZ)/corpus/config
	cd $(FUZZ)/corpus && ../seeds
	touch $@

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: $(FUZZ)/% $(FUZZ)/seeded
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$<- $(FUZZ)/corpus/$* 2>$<.log \
		|| { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

-include $(wildcard $(FUZZ)/tests/fuzz/*.d) $(FUZZ_LIBRARY:.o=.d)
