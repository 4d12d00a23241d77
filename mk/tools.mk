# The tools that coding agents run most, each at leashed under the policy that docs/presets.md leads to.

.PHONY: test-tools
test-tools: deps
	@$(MAKE) $(BUILD_IN_PARALLEL) --silent all
	@tree=$$(tests/tools/install) && ln -sfn "$$tree" $(BUILD)/tools
	@tests/run $(addprefix --kernel ,$(KERNELS)) $(patsubst tests/scenarios/%.sh,%/,$(wildcard tests/scenarios/tools*.sh))
