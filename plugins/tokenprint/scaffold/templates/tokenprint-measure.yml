# Measures every day, commits the evidence (a failed run's too), and publishes only through the gate.
# Set the repository variable TOKENPRINT_SOURCE to what pip should install, such as git+URL@COMMIT,
# and list your keys under the step "Measure". To publish on GitHub Pages, set TOKENPRINT_PAGES to true.
name: tokenprint measure

on:
  schedule:
    - cron: '17 4 * * *'
  workflow_dispatch:

concurrency:
  group: tokenprint-measure

permissions:
  contents: write

jobs:
  measure:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: 'SUITE_FOLDER'
    outputs:
      gate: ${{ steps.gate.outputs.state }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The branch's head, which a repeated or queued run would otherwise be behind.
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v6
        with:
          python-version: '3.12'
      - name: Install tokenprint
        env:
          SOURCE: ${{ vars.TOKENPRINT_SOURCE }}
        run: pip install "${SOURCE:?Set the repository variable TOKENPRINT_SOURCE}"
      - name: Measure
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
        run: pytest controls --measure-quick
      - name: Commit the evidence
        id: commit
        if: always()
        run: |
          if [ -f reports/report.md ]; then cat reports/report.md >> "$GITHUB_STEP_SUMMARY"; fi
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          for folder in cassettes fingerprints; do
            if [ -d "$folder" ]; then git add --all "$folder"; fi
          done
          git diff --cached --quiet || git commit --message 'Record tokenprint evidence'
          git pull --rebase --autostash
          git push
      - name: Keep evidence that could not be pushed
        if: always() && steps.commit.outcome == 'failure'
        uses: actions/upload-artifact@v4
        with:
          name: tokenprint-evidence-${{ github.run_attempt }}
          path: |
            SUITE_FOLDER/cassettes
            SUITE_FOLDER/fingerprints
      - name: Publish through the gate
        id: gate
        # A replay, so that the publication names the commit that holds its evidence.
        run: |
          pytest controls
          state=$(jq --raw-output .gate.state reports/report.json)
          echo "state=$state" >> "$GITHUB_OUTPUT"
      - if: steps.gate.outputs.state == 'open'
        uses: actions/upload-artifact@v4
        with:
          name: tokenprint-report
          path: 'SUITE_FOLDER/reports/published'
      - if: steps.gate.outputs.state == 'open' && vars.TOKENPRINT_PAGES == 'true'
        uses: actions/upload-pages-artifact@v4
        with:
          path: 'SUITE_FOLDER/reports/published'

  pages:
    needs: measure
    if: needs.measure.outputs.gate == 'open' && vars.TOKENPRINT_PAGES == 'true'
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
