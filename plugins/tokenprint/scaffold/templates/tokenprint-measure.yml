# Measures every night, posts what is new, commits the evidence, and publishes the report if the gate is open.
#
# Variables  TOKENPRINT_SOURCE        what pip should install, such as git+URL@COMMIT (required)
#            TOKENPRINT_ISSUE         false posts to no GitHub issue
#            TOKENPRINT_PULL_REQUEST  true always proposes the evidence in a pull request
#            TOKENPRINT_PAGES         true publishes on GitHub Pages
# Secrets    TOKENPRINT_WEBHOOK       the URL of a Slack-style webhook (optional)
#            and those under the step "Measure"
name: tokenprint measure

on:
  schedule:
    - cron: '17 4 * * *'
  workflow_dispatch:

concurrency:
  group: tokenprint-measure

permissions:
  contents: write
  issues: write
  pull-requests: write

jobs:
  measure:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
        working-directory: 'SUITE_FOLDER'
    outputs:
      gate: ${{ steps.gate.outputs.state }}
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
        with:
          # The branch's head, which a repeated or queued run would otherwise be behind.
          ref: ${{ github.ref }}
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: '3.12'
      - name: Install tokenprint
        env:
          SOURCE: ${{ vars.TOKENPRINT_SOURCE }}
        run: pip install "${SOURCE:?Set the repository variable TOKENPRINT_SOURCE}"
      - name: Take up evidence that is not merged yet
        id: unmerged
        # Only evidence is taken from that branch, never code. A file that was since changed here is left as it is.
        run: |
          proposal="tokenprint-evidence/$(git branch --show-current)"
          tip=$(git ls-remote origin "refs/heads/$proposal" | cut -f1)
          if [ -z "$tip" ]; then exit 0; fi
          git fetch origin "$proposal"
          base=$(git merge-base HEAD "$tip")
          only=(--name-only --no-renames --relative -- cassettes fingerprints)
          files=$(comm -23 <(git diff "$base" "$tip" "${only[@]}" | sort) <(git log --format= "$base..HEAD" "${only[@]}" | sort))
          if [ -n "$files" ]; then git restore --source="$tip" --staged --worktree --pathspec-from-file=- <<< "$files"; fi
          printf 'base=%s\ntip=%s\n' "$base" "$tip" >> "$GITHUB_OUTPUT"
      - name: Measure
        id: measure
        env:
          # The variables that models.toml names. `tokenprint init . --github-actions` adds any that are missing.
          PYTHONUNBUFFERED: '1'
        run: pytest controls --measure-quick
      - name: Post what is new
        id: post
        if: always()
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ vars.TOKENPRINT_ISSUE }}
          WEBHOOK: ${{ secrets.TOKENPRINT_WEBHOOK }}
        # The text holds names that endpoints chose. It is posted as code, so that it links and mentions nothing.
        run: &post |
          text=${NOTICE:-$(cat reports/summary.txt 2> /dev/null || echo 'The job stopped before it had checked the models.')}
          if [ -z "$text" ]; then exit 0; fi
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          to_issue() {
            title='tokenprint: what is new behind the endpoints'
            body=$(printf '    %s\n\n[The run](%s)' "${text//$'\n'/$'\n'    }" "$run")
            number=$(gh issue list --app github-actions --search "in:title \"$title\"" --json number --jq '.[0].number // empty') || return
            if [ -n "$number" ]; then gh issue comment "$number" --body "$body"; else gh issue create --title "$title" --body "$body"; fi
          }
          to_webhook() {
            jq --null-input --arg text "$text" --arg run "$run" '
              $text | gsub("&"; "&amp;") | gsub("<"; "&lt;") | gsub(">"; "&gt;") | gsub("\u0060"; "\u0027")
              | gsub("@"; "@\u200b") | gsub("://"; ":\u200b//")
              | {text: "tokenprint: \($run)\n```\n\(.)\n```", unfurl_links: false, unfurl_media: false}' |
              curl --silent --show-error --fail --max-time 30 --retry 3 --output /dev/null --write-out '%{http_code}' \
                --header 'Content-Type: application/json' --data-binary @- "$WEBHOOK" |
              grep '^2' || { echo 'The webhook did not take the message. Check the secret TOKENPRINT_WEBHOOK.'; return 1; }
          }
          status=0
          if [ "$ISSUE" != false ]; then to_issue || status=1; fi
          if [ -n "$WEBHOOK" ]; then to_webhook || status=1; fi
          exit "$status"
      - name: Commit the evidence
        id: commit
        if: always() && steps.measure.outcome != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ vars.TOKENPRINT_PULL_REQUEST }}
          POSTED: ${{ steps.post.outcome }}
          BASE: ${{ steps.unmerged.outputs.base }}
          TIP: ${{ steps.unmerged.outputs.tip }}
        run: |
          if [ -f reports/report.md ]; then cat reports/report.md >> "$GITHUB_STEP_SUMMARY"; fi
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          branch=$(git branch --show-current)
          proposal="tokenprint-evidence/$branch"
          # Without the marks of what was told, the next run tells it again.
          if [ "$POSTED" = success ]; then untold=(); else untold=(':!cassettes/_told'); fi
          for folder in cassettes fingerprints; do
            if [ -d "$folder" ]; then git add --all -- "$folder" "${untold[@]}"; fi
          done
          if git diff --cached --quiet; then exit 0; fi
          git commit --quiet --message 'Record tokenprint evidence'
          git pull --rebase --autostash origin "$branch" || { git rebase --abort || true; }
          # What people have committed to the pull request, besides evidence, stays in the pull request.
          edits=$(mktemp)
          if [ -n "$TIP" ]; then git diff --binary "$BASE" "$TIP" -- :/ ':!cassettes' ':!fingerprints' > "$edits"; fi
          if [ "$PULL_REQUEST" != true ] && git push origin "HEAD:$branch"; then
            if [ -n "$TIP" ] && [ ! -s "$edits" ]; then git push --force-with-lease="$proposal:$TIP" origin ":$proposal" || true; fi
            exit 0
          fi
          proposed=$(git rev-parse HEAD)
          if [ -s "$edits" ]; then
            git -C "$(git rev-parse --show-toplevel)" apply --cached --3way "$edits"
            git diff --cached --quiet || proposed=$(git commit-tree "$(git write-tree)" -p HEAD -m 'Keep the edits made in the pull request')
            git reset --quiet
          fi
          # The pull request may have been merged, and its branch deleted, while the models were measured.
          if [ -z "$(git ls-remote origin "refs/heads/$proposal")" ]; then TIP=; fi
          git push --force-with-lease="$proposal:$TIP" origin "$proposed:refs/heads/$proposal"
          if [ -z "$(gh pr list --head "$proposal" --base "$branch" --json number --jq '.[].number')" ]; then
            gh pr create --head "$proposal" --base "$branch" --title 'Record tokenprint evidence' \
              --body 'The nightly measurements. Review any change in fingerprints/ before you merge.'
          fi
      - name: Keep evidence that could not be pushed
        if: always() && steps.commit.outcome == 'failure'
        uses: actions/upload-artifact@v7
        with:
          name: tokenprint-evidence-${{ github.run_attempt }}
          path: |
            SUITE_FOLDER/cassettes
            SUITE_FOLDER/fingerprints
      - name: Post that the evidence was not saved
        if: always() && steps.commit.outcome == 'failure'
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ vars.TOKENPRINT_ISSUE }}
          WEBHOOK: ${{ secrets.TOKENPRINT_WEBHOOK }}
          NOTICE: The evidence could not be pushed, or its pull request could not be opened. The run keeps it as an artifact.
        run: *post
      - name: Publish through the gate
        id: gate
        # A replay, so that the publication names the commit that holds its evidence.
        run: |
          pytest controls
          state=$(jq --raw-output .gate.state reports/report.json)
          echo "state=$state" >> "$GITHUB_OUTPUT"
      - if: steps.gate.outputs.state == 'open'
        uses: actions/upload-artifact@v7
        with:
          name: tokenprint-report
          path: 'SUITE_FOLDER/reports/published'
          overwrite: true
      - if: steps.gate.outputs.state == 'open' && vars.TOKENPRINT_PAGES == 'true'
        uses: actions/upload-pages-artifact@v5
        with:
          name: github-pages-${{ github.run_attempt }}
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
      - uses: actions/deploy-pages@v5
        with:
          artifact_name: github-pages-${{ needs.measure.outputs.attempt }}
