# The demo and the tests on Kubernetes, and the programs and images that their pods run.

KUBE := $(BUILD)/kube

$(KUBE)/pause: KUBE_LINKING := -static
$(KUBE)/pause $(KUBE)/puppet: $(KUBE)/%: tests/kube/programs/%.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) -O2 -s $(KUBE_LINKING) -o $@ $<

API_CLIENT_SOURCES := $(wildcard src/base/*.c) \
	$(patsubst %,src/kube/api/%.c,client endpoint exchange inbox watch_cache resources transport watch)

$(KUBE)/api_client: tests/kube/programs/api_client.c $(API_CLIENT_SOURCES:%.c=$(BUILD)/objects/%.o)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(KUBE)/pause.tar: $(KUBE)/pause tests/kube/image
	tests/kube/image pause $< $@

$(KUBE)/workload.tar: $(KUBE)/puppet tests/kube/image
	tests/kube/image workload $< $@

.PHONY: demo-kube test-kube test-kube-programs
test-kube-programs: deps
	@echo "Building in $(BUILD)/"
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all image $(addprefix $(KUBE)/,api_client pause.tar workload.tar)

test-kube: test-kube-programs
	@tests/kube/run

demo-kube: test-kube-programs
	@tests/kube/demo
