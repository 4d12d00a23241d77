# What a release offers: the tarball and the RPM, which bring their own libraries, and the Debian package.

DIST := $(BUILD)/dist
MACHINE := $(shell uname -m)
TARBALL := $(DIST)/agentmon-$(VERSION)-linux-$(MACHINE).tar.gz

# The kernel takes a loader's path only as it is written, so the installer writes it over these 256 bytes. Starting the
# loader by hand would need no such thing, but /proc/self/exe, which starts the gateway, would then be the loader.
ROOM := $(shell printf '%0248d' 0)

# DT_RPATH, unlike DT_RUNPATH, also holds for what the libraries load, and comes before a user's LD_LIBRARY_PATH.
$(BUILD)/portable/agentmon: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -s -Wl,--dynamic-linker=/LOADER/$(ROOM),--disable-new-dtags,-rpath=/SEARCH/$(ROOM) \
		-o $@ $^ $(LDLIBS)

.PHONY: tarball rpm dist
tarball: $(BUILD)/agentmon $(BUILD)/portable/agentmon
	rm -rf $(BUILD)/portable/files
	$(MAKE) --silent install DESTDIR=$(BUILD)/portable/files PREFIX=/usr/local \
		UNITDIR=/usr/local/lib/systemd/system ZSHDIR=/usr/local/share/zsh/site-functions
	scripts/tarball $(BUILD)/portable/files/usr/local $(BUILD)/portable/agentmon $(TARBALL)

rpm: tarball
	scripts/rpm $(VERSION) $(TARBALL) $(DIST)

# One after the other, since each may have apt install its tools.
dist:
	rm -rf $(DIST)
	$(MAKE) $(BUILD_IN_PARALLEL) rpm
	$(MAKE) --no-print-directory deb
	cp $(BUILD)/deb/agentmon_*.deb $(DIST)
	cd $(DIST) && sha256sum -- * >SHA256SUMS

# PARTS has what `make dist image` left on each architecture: see .github/workflows/release.yaml.
PARTS ?= $(BUILD)/parts

.PHONY: release publish
release:
	scripts/release $(VERSION) '$(REGISTRY)' $(PARTS) $(BUILD)/release

publish:
	scripts/publish $(VERSION) '$(REGISTRY)' $(BUILD)/release

.PHONY: test-packages test-debian-13 test-release
test-packages: test-programs
	$(MAKE) --no-print-directory --silent dist
	rm -rf $(BUILD)/later && scripts/rpm $(VERSION).1 $(TARBALL) $(BUILD)/later
	rm -rf $(BUILD)/clone && git clone --quiet . $(BUILD)/clone
	$(MAKE) $(BUILD_IN_PARALLEL) --silent -C $(BUILD)/clone BUILD=build
	@tests/run packages/ tarball/

test-debian-13: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all tarball
	@tests/packages/debian-13 $(BUILD)/debian-13
	@tests/run debian_13/

test-release:
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@$(MAKE) --no-print-directory --silent dist
	@tests/packages/release $(VERSION) $(BUILD)
