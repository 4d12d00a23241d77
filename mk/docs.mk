# The manual's generated pages, and its lint.

.PHONY: docs lint-docs
docs: $(BUILD)/agentmon
	scripts/reference $<

lint-docs: $(BUILD)/agentmon
	scripts/reference --check $<
	scripts/check-links

lint: lint-docs
