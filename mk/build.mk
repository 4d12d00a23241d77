# Builds the one binary, with its BPF programs and presets inside.

LIBRARIES := libbpf json-c libsystemd yaml-0.1 libcrypto libssl sqlite3 ncursesw zlib libisal libpsl libmnl libpcre2-8 libcurl libmicrohttpd
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
SOURCE_FLAGS = -std=gnu2x -D_GNU_SOURCE -DAGENTMON_VERSION='"$(VERSION)"' -Iinclude -Isrc -isystem $(BUILD)/generated \
	$(WARNINGS) $(patsubst -I%,-isystem %,$(filter -I%,$(shell pkg-config --cflags $(LIBRARIES))))
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

SOURCES := $(filter-out src/gate/%,$(wildcard src/*/*.c src/kube/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o)
# For tests and benchmarks that bring their own main.
OBJECTS_BUT_MAIN := $(filter-out %/src/cli/main.o,$(OBJECTS))

$(BUILD)/agentmon: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The assembler reads the presets in, so the compiler's dependency files do not list them.
$(BUILD)/objects/src/policy/presets.o $(BUILD)/sanitized/src/policy/presets.o: $(wildcard policy/presets/*.yaml)
$(BUILD)/objects/src/report/html.o $(BUILD)/sanitized/src/report/html.o: src/report/style.css

# So it does the drill's decoy, which has no C library so that it starts under any policy.
DECOYS := $(BUILD)/generated/decoy-program $(BUILD)/generated/decoy-library
DECOY_USERS := $(BUILD)/objects/src/drill/decoy_files.o $(BUILD)/sanitized/src/drill/decoy_files.o

$(DECOYS): src/drill/decoy/program.c src/drill/decoy/program.h
	@mkdir -p $(@D)
	$(CC) -Isrc $(WARNINGS) -O2 -s -fPIC -nostdlib $(if $(filter %-library,$@),-shared,-pie -e decoy_start) -o $@ $<

$(DECOY_USERS): $(DECOYS)
$(DECOY_USERS): private SOURCE_FLAGS += -Wa,-I$(BUILD)/generated

# Linux 6.1 rejects a loop whose last block falls through into its first, which is how block placement may lay it out.
BPF_LAYOUT := -mllvm -disable-block-placement
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu17 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter -Iinclude -Ivmlinux \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu
BPF_SOURCES := $(wildcard bpf/*/*.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/objects/%.o)
SKELETON := $(BUILD)/generated/hooks.skel.h

$(BUILD)/objects/bpf/%.o: bpf/%.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(BPF_LAYOUT) -MMD -MP -c -o $@ $<

$(BUILD)/generated/hooks.o: $(BPF_OBJECTS)
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/generated/hooks.o
	$(BPFTOOL) gen skeleton $< name hooks > $@

$(filter $(BUILD)/objects/src/kernel/%,$(OBJECTS)): $(SKELETON)

.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d) $(BPF_OBJECTS:.o=.d)
