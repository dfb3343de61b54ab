name: lowerdiff nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: lowerdiff-nightly

jobs:
  # Set the variable LLVM_REF (such as "main") to test a build of your own. Without it, each shard
  # fetches lowerdiff's managed clang.
  clang:
    if: vars.LLVM_REF
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          repository: llvm/llvm-project
          ref: ${{ vars.LLVM_REF }}
      - uses: actions/cache@v6
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.run_id }}
          restore-keys: ccache-
      - name: Build
        run: |
          sudo apt-get update && sudo apt-get install -y ccache ninja-build
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_CCACHE_BUILD=ON \
            -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_ENABLE_PROJECTS='clang;lld;mlir' \
            -DLLVM_TARGETS_TO_BUILD='AMDGPU;X86' -DCLANG_ENABLE_CIR=ON
          ninja -C build clang lld opt llc llvm-objdump llvm-symbolizer FileCheck
          tar -czf clang.tar.gz build/bin build/lib/clang
      - uses: actions/upload-artifact@v7
        with:
          name: clang
          path: clang.tar.gz
          retention-days: 3

  # Last night's folder, so that each finding is marked new, seen before or fixed.
  corpus:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/cache/restore@v6
        with:
          path: lowerdiff-out
          key: lowerdiff-${{ github.run_id }}
          restore-keys: lowerdiff-
      - run: mkdir -p lowerdiff-out && tar -czf corpus.tar.gz lowerdiff-out
      - uses: actions/upload-artifact@v7
        with:
          name: corpus
          path: corpus.tar.gz
          retention-days: 3

  fuzz:
    needs: [clang, corpus]
    if: ${{ !cancelled() && !contains(needs.*.result, 'failure') }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    # The managed clang comes from Debian's archive, through the machine's own apt sources.
    container: ${{ !vars.LLVM_REF && 'python:3.15-bookworm' || '' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        if: vars.LLVM_REF
        with:
          python-version: "3.15"
      - name: Install lowerdiff
        env:
          LOWERDIFF: ${{ vars.LOWERDIFF }}
        run: python3 -m venv .venv && .venv/bin/pip install "$LOWERDIFF"
      - if: vars.LLVM_REF
        uses: actions/download-artifact@v8
        with:
          name: clang
      - if: vars.LLVM_REF
        run: |
          tar -xzf clang.tar.gz
          echo "LOWERDIFF_CLANG=$PWD/build/bin/clang" >> "$GITHUB_ENV"
      - uses: actions/download-artifact@v8
        with:
          name: corpus
      - name: Fuzz
        run: |
          tar -xzf corpus.tar.gz && touch began
          .venv/bin/lowerdiff run --path all --time 5h --seed "$GITHUB_RUN_NUMBER" \
            --shard ${{ matrix.shard }}/${{ strategy.job-total }} --exit-zero
      # A shard that never began holds only last night's runs, which must not pass for tonight's.
      - name: Pack the shard
        if: ${{ !cancelled() }}
        run: |
          find lowerdiff-out/runs -name '*.json' -newer began | grep -q .
          mv lowerdiff-out shard-${{ matrix.shard }}
          tar -czf shard-${{ matrix.shard }}.tar.gz shard-${{ matrix.shard }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.tar.gz
          retention-days: 3

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install lowerdiff
        env:
          LOWERDIFF: ${{ vars.LOWERDIFF }}
        run: python3 -m venv .venv && .venv/bin/pip install "$LOWERDIFF"
      # A pattern that matches one artifact is unpacked flat, so have them flat however many match.
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      # Known issues come from `known` under [tool.lowerdiff] in this repository's pyproject.toml.
      - name: Merge
        run: |
          for shard in shard-*.tar.gz; do tar -xzf "$shard"; done
          .venv/bin/lowerdiff merge shard-*/ --out lowerdiff-out
      - name: Publish the summary
        if: ${{ !cancelled() }}
        run: cat lowerdiff-out/report.md >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the report and the findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: lowerdiff-out
      - name: Keep the corpus
        if: ${{ !cancelled() && hashFiles('lowerdiff-out/report.json') != '' }}
        uses: actions/cache/save@v6
        with:
          path: lowerdiff-out
          key: lowerdiff-${{ github.run_id }}-${{ github.run_attempt }}
