# `make demo` and `make test` need only Python 3.11 or later. They install into .venv.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Ray pins an older Gymnasium. The newest lies in a folder of its own, put first on the path.
NEWEST_GYMNASIUM := .venv/newest-gymnasium
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal -p without_pybullet
HAS_PYBULLET := $(BIN)/python -m pip show --quiet pybullet 2>/dev/null

.PHONY: demo test test-quick pybullet check-install docs lint format benchmark paper ecology brains suite

demo: .venv/demo-installed
	$(BIN)/ecogym demo

test: pybullet
	$(PYTEST)
	PYTHONPATH=$(CURDIR)/$(NEWEST_GYMNASIUM) $(PYTEST) tests/contracts \
		tests/tools/test_wrappers.py tests/tools/test_cleanrl.py

test-quick: pybullet
	$(PYTEST) -m "not slow"

# PyBullet has no wheel for Python 3.12 and later. The tests go on if it cannot be built.
pybullet: .venv/dev-installed
	@if $(HAS_PYBULLET) || $(INSTALL) --only-binary pybullet pybullet 2>/dev/null; then :; \
	elif command -v $(firstword $(CXX)) >/dev/null; then \
		echo "PyBullet has no wheel for this Python. Compiling it takes over four minutes."; \
		$(INSTALL) pybullet || echo "PyBullet is left out, as it failed to compile."; \
	else \
		echo "PyBullet is left out: it has no wheel for this Python, and there is no C++ compiler ($(CXX))."; \
	fi

check-install:
	$(PYTHON) tests/check_install.py

# Strictly: a broken link or anchor fails it.
docs: .venv/docs-installed
	@mkdir -p build
	$(BIN)/typer ecogym.cli utils docs --name ecogym --output build/help.md
	sed -n '/^## /,$$p' build/help.md > build/commands.md
	$(BIN)/zensical build --clean --strict
	@echo "Open site/index.html. For its search, serve it: $(PYTHON) -m http.server --bind 127.0.0.1 --directory site"

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev-installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Without the .pth, a script beside the clone would import the clone's own folder as `ecogym`.
$(BIN)/python:
	$(PYTHON) -m venv .venv
	@cd .venv/lib/python*/site-packages && echo "$(CURDIR)" > ecogym-clone.pth

.venv/demo-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ecogym and Stable-Baselines3 into .venv"
	$(INSTALL) --editable ".[sb3]"
	@touch $@

.venv/suite-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ecogym, torch, ONNX, Ray and SOAP into .venv"
	$(INSTALL) --editable ".[rllib,onnx]" pytorch-optimizer
	@touch $@

.venv/docs-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ecogym and the site's tools into .venv"
	$(INSTALL) --editable ".[docs]"
	@touch $@

.venv/dev-installed: pyproject.toml constraints.txt tests/requirements.txt | $(BIN)/python
	@echo "Installing ecogym, its extras and the development tools into .venv"
	$(INSTALL) --editable ".[sb3,rllib,onnx,video,mujoco,analysis,viewer,docs,tools]" --requirement tests/requirements.txt
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $(NEWEST_GYMNASIUM) gymnasium
	@touch $@

paper: .venv/demo-installed
	$(BIN)/python benchmarks/paper.py --workers 2

ecology: .venv/demo-installed
	$(BIN)/python benchmarks/ecology.py --workers 2

brains: .venv/dev-installed
	$(BIN)/python benchmarks/brains.py --workers 2

# It resumes. For a cluster: make suite SPREAD="--ray ADDRESS"
SPREAD ?= --workers 2
suite: .venv/suite-installed
	$(BIN)/python training/suite.py $(SPREAD)

benchmark: pybullet .venv-peers/installed .venv-jax/installed .venv-vmas/installed
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/creatures.py
	$(BIN)/python benchmarks/menagerie.py
	$(BIN)/python benchmarks/ant.py
	$(BIN)/python benchmarks/recording.py
	$(BIN)/python benchmarks/viewer.py

# The peers pin other versions of what ecogym uses, and so get environments of their own.
.venv-peers/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet gymnasium==1.4.0 mpe2==1.2.0 magent2==0.3.4 'mesa[network]==3.3.1'
	@touch $@

.venv-jax/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet jaxmarl==0.2.0 jax==0.10.2
	@touch $@

.venv-vmas/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet vmas==1.5.2 torch==2.13.0
	@touch $@
