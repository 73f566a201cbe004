name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  UV_LOCKED: "1"

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.3.0
      - id: plan
        name: Split the suite
        run: |
          matrix=$(uv run orcha-golden matrix --shards 3)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  golden:
    name: golden (${{ matrix.name }})
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.3.0
      - name: Run this part
        # Through variables, so that the shell never reads a value of the matrix as code.
        env:
          PART: ${{ matrix.id }}
          SELECT: ${{ matrix.select }}
        run: uv run pytest manifest.yaml "$SELECT" --golden-json="parts/$PART.json" --junitxml="parts/$PART.xml"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: golden-part-${{ matrix.id }}
          path: parts
          overwrite: true # for a job that is run again

  report:
    needs: golden
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.3.0
      - uses: actions/download-artifact@v8
        with:
          pattern: golden-part-*
          path: parts
          merge-multiple: true
      - name: Merge the parts
        run: |
          mkdir -p report
          uv run orcha-golden report parts/*.json --complete --html report/report.html \
            --markdown report/report.md --json > report/report.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: golden-report
          path: report
          overwrite: true
      - name: Require every part's job
        env:
          RESULT: ${{ needs.golden.result }}
        run: test "$RESULT" = success

  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.3.0
        with:
          python-version: ${{ matrix.python }}
      - run: uv run pytest tests
