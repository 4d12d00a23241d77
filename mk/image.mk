# The container image, and the chart as plain manifests.

IMAGE ?= localhost/agentmon:$(VERSION)

.PHONY: image manifests lint-chart
image: $(BUILD)/agentmon $(BUILD)/agentmon-gate
	scripts/image $(BUILD) $(IMAGE) $(BUILD)/agentmon-image.tar

manifests:
	scripts/manifests

lint-chart:
	"$$(tests/kube/program helm)" lint --quiet --strict --kube-version 1.30.0 deploy/helm/agentmon
	"$$(tests/kube/program helm)" lint --quiet --strict --kube-version 1.30.0 deploy/helm/agentmon --values examples/drill/values.yaml
	@grep -qx 'appVersion: $(VERSION)' deploy/helm/agentmon/Chart.yaml || { echo "Chart.yaml is not at $(VERSION)"; exit 1; }
	@mkdir -p $(BUILD)/manifests && scripts/manifests $(BUILD)/manifests
	@for file in $(BUILD)/manifests/*; do \
		diff -u "deploy/$${file##*/}" "$$file" || { echo "deploy/$${file##*/} is out of date: run make manifests"; exit 1; }; \
	done
