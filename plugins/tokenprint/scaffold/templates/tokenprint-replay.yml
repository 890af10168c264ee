# Replays the recorded evidence. It needs no secret and reaches no provider.
# Set the repository variable TOKENPRINT_SOURCE to what pip should install, such as git+URL@COMMIT.
name: tokenprint replay

on:
  pull_request:

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: 'SUITE_FOLDER'
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: '3.12'
      - name: Install tokenprint
        env:
          SOURCE: ${{ vars.TOKENPRINT_SOURCE }}
        run: pip install "${SOURCE:?Set the repository variable TOKENPRINT_SOURCE}"
      - name: Replay
        run: pytest controls
      - name: Summarise
        if: always()
        run: if [ -f reports/report.md ]; then cat reports/report.md >> "$GITHUB_STEP_SUMMARY"; fi
