name: lowerdiff gate

on:
  pull_request:
    paths: ["clang/**", "mlir/**", "llvm/lib/Target/AMDGPU/**"]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      # This checks out the merge commit, whose first parent is the base.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/cache@v6
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.run_id }}
          restore-keys: ccache-
      - name: Build the base, and then the pull request
        run: |
          sudo apt-get update && sudo apt-get install -y ccache ninja-build
          targets=(clang lld opt llc llvm-objdump llvm-symbolizer)
          git checkout --quiet "$GITHUB_SHA^1"
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_CCACHE_BUILD=ON \
            -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_ENABLE_PROJECTS='clang;lld;mlir' \
            -DLLVM_TARGETS_TO_BUILD='AMDGPU;X86' -DCLANG_ENABLE_CIR=ON
          ninja -C build "${targets[@]}"
          mkdir -p base/lib && cp -a build/bin base/ && cp -a build/lib/clang base/lib/
          git checkout --quiet "$GITHUB_SHA"
          ninja -C build "${targets[@]}"
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install lowerdiff
        env:
          LOWERDIFF: ${{ vars.LOWERDIFF }}
        run: python3 -m venv .venv && .venv/bin/pip install "$LOWERDIFF"
      - name: Fuzz
        run: |
          .venv/bin/lowerdiff run --path all --time 15m \
            --clang build/bin/clang --base-clang base/bin/clang
      - if: ${{ !cancelled() }}
        run: cat lowerdiff-out/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: lowerdiff-out
