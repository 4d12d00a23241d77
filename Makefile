VERSION := 0.1.0
BUILD ?= build
CLANG ?= clang
# On Ubuntu the one on PATH may be a script, which fails unless the running kernel's own tools are installed.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) $(shell command -v bpftool) /usr/sbin/bpftool)

.PHONY: all clean
all: $(BUILD)/agentmon

include mk/build.mk
include mk/gate.mk
include mk/image.mk
include mk/musl.mk
include mk/check.mk
include mk/docs.mk
include mk/fuzz.mk
include mk/rig.mk
include mk/programs.mk
include mk/install.mk
include mk/dist.mk
include mk/kube.mk
include mk/bench.mk
include mk/bench-native.mk
include mk/gateway.mk
include mk/soak.mk
include mk/drill.mk
include mk/headroom.mk
include mk/tools.mk

clean:
	rm -rf $(BUILD)
