PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
COMPILE := $(BIN)/python -m compileall -qq -j 0 pipelines .venv/lib || true

.PHONY: demo test lint docs dev frameworks benchmark report-benchmark firefox superset

demo: .venv/installed  ## Build the warehouse from raw/ and print its answers
	@$(BIN)/trainhouse build raw --summary
	@echo
	@$(BIN)/trainhouse cost val_top5_accuracy 93%
	@echo
	@$(BIN)/trainhouse compare tag:baseline lr=0.1
	@echo
	@$(BIN)/trainhouse spend --by category

test: .venv/installed-dev
	$(BIN)/pytest -q -rs --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed  ## Render docs/tables.md from the YAML in sql/
	$(BIN)/python -m trainhouse.modeling.reference > docs/tables.md

dev: .venv/installed  ## Show and run the asset graph in Dagster
	$(BIN)/dagster dev

frameworks: .venv/installed .tools/frameworks/installed  ## Train with the real frameworks and check the warehouse
	.tools/frameworks/bin/python tests/frameworks/trainings.py build/frameworks $(TRAININGS)
	$(BIN)/python tests/frameworks/check.py build/frameworks

benchmark: .venv/installed
	$(INSTALL) --editable '.[benchmark]'
	$(BIN)/python benchmarks/run.py $(SUITES)

report-benchmark: .venv/installed-dev  ## Time the report of 10,000 runs in Chromium
	$(BIN)/python benchmarks/report_page.py

firefox: .venv/installed-dev  ## Run the report's browser tests in Firefox, which comes from conda-forge
	[ -x .tools/firefox/bin/geckodriver ] || micromamba create --quiet -y -p $(CURDIR)/.tools/firefox -c conda-forge firefox geckodriver
	PATH="$(CURDIR)/.tools/firefox/bin:$$PATH" REPORT_BROWSER=firefox $(BIN)/pytest -q tests/report/test_in_browser.py

superset: .venv/installed-dev  ## Start Superset, import the dashboard and query every chart
	$(BIN)/python bi/superset/check.py

.tools/frameworks/installed: tests/frameworks/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# pip compiles on one core, and no editable package. Some packages ship files that are not meant to compile.
.venv/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --no-compile --editable .
	@$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --no-compile --editable '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/installed
