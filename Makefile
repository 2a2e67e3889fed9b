RUN := tools/with-qgis
# Each core has its own process, so more BLAS threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 $(RUN) python -m pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile

.PHONY: demo test test-oldest lint zip bench accuracy papers reference picture test-tools

demo:
	$(RUN) tools/demo

test: test-tools
	$(PYTEST)

test-oldest: export QGIS = none
test-oldest:
	$(RUN) tools/install-test-tools
	$(RUN) python -m compileall -q algorithms panel *.py
	$(PYTEST) tests/core

lint: test-tools
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) sh -c 'MYPYPATH=$$QGIS_PLUGINPATH mypy --package neural_landcover'

zip:
	mkdir -p build
	git archive --format=zip --prefix=neural_landcover/ --output=build/neural_landcover.zip HEAD

bench: test-tools
	$(RUN) python -m tests.benchmarks.speed
	$(RUN) python -m tests.benchmarks.preparing tile dates
	$(RUN) python -m tests.benchmarks.panel
	$(RUN) python -m tests.benchmarks.maps memory

accuracy: test-tools
	$(RUN) python -m tests.benchmarks.accuracy
	$(RUN) python -m tests.benchmarks.preparing labels
	$(RUN) python -m tests.benchmarks.suggestions
	$(RUN) python -m tests.benchmarks.maps change zones

papers: test-tools
	$(RUN) python -m tests.benchmarks.papers

reference:
	$(RUN) python -m tests.reference_page

picture:
	$(RUN) python -m tests.panel_picture

test-tools:
	$(RUN) tools/install-test-tools
