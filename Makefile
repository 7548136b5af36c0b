ENV ?= lab
LAB_PACKAGES = curl debian-archive-keyring iproute2 krb5-user maven mmdebstrap mount openssh-client procps systemd-container

export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: up down test test-long test-release lint unit bench locks reference lab-packages

up: .venv lab-packages ## Boot, deploy and verify the lab
	$(if $(filter lab-full,$(ENV)),@scripts/install-system-packages skopeo umoci)
	@dmsctl apply -e $(ENV) --verify

down: .venv ## Remove the lab and its data
	@dmsctl destroy -e $(ENV) --yes

test: .venv ## Lint, unit tests and one small lab
	$(MAKE) --jobs 2 --output-sync lint unit
	-@scripts/install-system-packages $(LAB_PACKAGES) chromium # without them, the scenario says why it cannot run
	pytest tests/scenarios/test_small.py

test-long: .venv cloud-packages ## Faults, Ranger's policies, restore, failover, and the openstack provider
	@scripts/install-system-packages chromium
	pytest --numprocesses 2 --dist loadgroup -m "not release" tests/policies tests/scenarios/long

test-release: .venv cloud-packages ## All that takes too long for every change. docs/extending.md lists it
	@scripts/install-system-packages chromium libnss-wrapper openssl pebble tinyproxy-bin
	pytest tests/scenarios/release
	pytest --numprocesses 2 --dist loadgroup -m release tests/scenarios/long

lint: .venv
	ruff check
	ruff format --check
	mypy
	ansible-lint

unit: .venv
	pytest tests/unit

bench: .venv cloud-packages ## Measure against the peers, side by side
	python -m benchmarks

locks: .venv lab-packages ## Resolve the shipped lock files again
	uv pip compile -q --universal --python-version 3.15 --generate-hashes --no-header --no-annotate \
		--group dev pyproject.toml -o requirements.lock
	python -m dmsctl.artifacts

reference: .venv ## Write the tables of docs/settings.md and the editors' schema from the model
	python -m dmsctl.reference

lab-packages:
	@scripts/install-system-packages $(LAB_PACKAGES)

.tools/bin/uv:
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/install-system-packages ca-certificates python3-venv
	python3 -m venv .tools
	.tools/bin/pip install -q "$$(grep -o '^uv==[^ ]*' requirements.lock)"

.venv: .venv/installed
.venv/installed: .python-version pyproject.toml requirements.lock | .tools/bin/uv
	.tools/bin/uv venv -q --clear .venv
	.tools/bin/uv pip sync -q --python .venv --compile-bytecode --require-hashes requirements.lock
	.tools/bin/uv pip install -q --python .venv --no-deps --editable . --editable extensions/dms-transfer
	@touch $@

.PHONY: cloud-up cloud-down cloud-packages

cloud-up: .venv cloud-packages ## Start the test cloud, a real OpenStack on this machine
	@python -m tests.cloud up

cloud-down: .venv ## Remove the test cloud and all that it holds
	@python -m tests.cloud down

cloud-packages: lab-packages
	@scripts/install-system-packages mariadb-server-core nftables procps
