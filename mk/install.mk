# Installs on a host, directly or as a Debian package.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
# Writes the man pages and the completion. For a cross build, name one that runs here.
NATIVE_AGENTMON ?= $(BUILD)/agentmon

.PHONY: install uninstall deb
install: $(BUILD)/agentmon
	install -Dm 755 $< "$(DESTDIR)$(PREFIX)/bin/agentmon"
	ln -sf agentmon "$(DESTDIR)$(PREFIX)/bin/kubectl-agentmon"
	sed 's|=/usr/local/bin/|=$(PREFIX)/bin/|' deploy/agentmon.service | install -Dm 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/agentmon.service"
	sed 's|=/usr/local/bin/|=$(PREFIX)/bin/|' deploy/agentmon-drill.service | install -Dm 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/agentmon-drill.service"
	install -Dm 644 -t "$(DESTDIR)$(UNITDIR)" deploy/agentmon-drill.timer
	install -Dm 644 deploy/agentmon.sysusers "$(DESTDIR)$(PREFIX)/lib/sysusers.d/agentmon.conf"
	$(NATIVE_AGENTMON) completion bash | install -Dm 644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/agentmon"
	$(NATIVE_AGENTMON) completion zsh | install -Dm 644 /dev/stdin "$(DESTDIR)$(ZSHDIR)/_agentmon"
	$(NATIVE_AGENTMON) completion fish | install -Dm 644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/agentmon.fish"
	install -d "$(DESTDIR)$(PREFIX)/share/man/man1"
	umask 022 && $(NATIVE_AGENTMON) manual "$(DESTDIR)$(PREFIX)/share/man/man1"
	echo '.so man1/agentmon.1' | install -m 644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/man/man1/kubectl-agentmon.1"
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/share/doc/agentmon" README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/share/doc/agentmon/docs" docs/*.*
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/share/doc/agentmon/examples" policy/examples/*.yaml deploy/config.yaml
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/share/doc/agentmon/examples/drill" examples/drill/*.yaml
	install -m 755 -t "$(DESTDIR)$(PREFIX)/share/doc/agentmon/examples/drill" examples/drill/runc examples/drill/bubblewrap
	@[ -n "$(DESTDIR)" ] || echo 'To start it: systemd-sysusers && systemctl enable --now agentmon'

# Without the binary nobody could lift its rules, so they go first. That fails while the daemon runs.
uninstall:
	[ -n "$(DESTDIR)" ] || [ ! -e "$(PREFIX)/bin/agentmon" ] || "$(PREFIX)/bin/agentmon" uninstall
	rm -f "$(DESTDIR)$(UNITDIR)/agentmon.service" "$(DESTDIR)$(ZSHDIR)/_agentmon"
	rm -f "$(DESTDIR)$(UNITDIR)/agentmon-drill.service" "$(DESTDIR)$(UNITDIR)/agentmon-drill.timer"
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/agentmon bin/kubectl-agentmon lib/sysusers.d/agentmon.conf share/doc/agentmon \
		share/bash-completion/completions/agentmon share/fish/vendor_completions.d/agentmon.fish \
		share/man/man1/agentmon.1 share/man/man1/agentmon-*.1 share/man/man1/kubectl-agentmon.1

deb:
	scripts/deb $(VERSION) $(BUILD)/deb
