# The runner needs aicr, git, gh and jq, and to roll out a kubeconfig with the fleet's contexts.
# With the variable BUNDLE_REPOSITORY, like registry.example.com/gpu/stack, it also needs cosign and a login to that registry.
name: aicr
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "0 5 * * 1,4" # keeps the snapshots under a week old
env:
  GIT_AUTHOR_NAME: aicr
  GIT_AUTHOR_EMAIL: aicr@example.com
  GIT_COMMITTER_NAME: aicr
  GIT_COMMITTER_EMAIL: aicr@example.com
jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    permissions: {contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 2}
      - name: Build
        run: aicr bundle --recipe recipe.yaml
      - name: Check
        id: check
        run: aicr fleet check ./bundle --format markdown > "$RUNNER_TEMP/check.md"
      - name: Forecast
        if: ${{ !cancelled() }}
        run: |
          base=$RUNNER_TEMP/base
          mkdir "$base"
          git archive HEAD^1 | tar -x -C "$base"
          set -- ./bundle
          if [ -f "$base/fleet.yaml" ] && (cd "$base" && aicr bundle --recipe recipe.yaml); then
            set -- "$base/bundle" ./bundle --base "$base/fleet.yaml"
          fi
          aicr fleet diff "$@" --format markdown > "$RUNNER_TEMP/diff.md" || [ $? = 1 ] # 1 says that something changes
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          CHECK: ${{ steps.check.outcome }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          comment=$RUNNER_TEMP/comment.md
          if [ "$CHECK" != success ]; then
            grep -s '' "$RUNNER_TEMP/check.md" || echo "The check could not run; the job's log says why."
            printf '\n---\n\n'
          fi > "$comment"
          grep -s '' "$RUNNER_TEMP/diff.md" >> "$comment" || echo "There is no forecast; the job's log says why." >> "$comment"
          gh pr comment "$NUMBER" --body-file "$comment"
      - name: Lint
        if: ${{ !cancelled() }}
        run: aicr recipe lint --recipe recipe.yaml
  rollout:
    if: github.event_name != 'pull_request'
    runs-on: self-hosted
    permissions: {contents: write, id-token: write}
    concurrency: ${{ github.event_name }} # in one group, a scheduled run would displace a rollout that waits
    timeout-minutes: 1440
    steps:
      - uses: actions/checkout@v5
        with: {ref: main} # its tip, which has what the run before has committed
      - name: Roll out
        if: github.event_name == 'push'
        env:
          REPOSITORY: ${{ vars.BUNDLE_REPOSITORY }}
        run: |
          bundle=$RUNNER_TEMP/bundle report=$RUNNER_TEMP/report.json
          aicr bundle --recipe recipe.yaml --output "$bundle"
          if [ -n "$REPOSITORY" ]; then
            aicr push "$bundle" "oci://$REPOSITORY:$(git rev-parse HEAD)" --format json > "$report"
            bundle=$(jq -r .reference "$report")
            cosign sign --yes "${bundle#oci://}"
          fi
          # Of the ways in which a rollout stops, this lets pass the one that only waits for a commit.
          roll_out() {
            aicr fleet install "$bundle" --yes --format json "$@" > "$report" || [ "$(jq -r .state "$report")" = awaits-git ] ||
              { cat "$report"; return 1; }
          }
          aicr fleet install "$bundle" --dry-run --format json > "$report" || { cat "$report"; exit 1; }
          waves=$(jq -r '.clusters[].wave' "$report" | uniq)
          printf '%s\n' "$waves" | while IFS= read -r wave; do
            roll_out --wave "$wave"
            jq -r --arg wave "$wave" '.clusters[] | select(.wave == $wave) | .export // empty' "$report" | git add --pathspec-from-file=-
            git diff --cached --quiet || { git commit --quiet --message "Export the wave $wave"; git push --quiet; }
            if [ "$(jq -r .state "$report")" = awaits-git ]; then
              aicr fleet install "$bundle" --yes --wave "$wave" --await-git
            fi
          done
      - name: Refresh the snapshots
        if: ${{ !cancelled() }}
        run: |
          status=0 report=$RUNNER_TEMP/snapshot.json
          aicr fleet snapshot --format json > "$report" || { status=$?; cat "$report"; }
          jq -r '.clusters[].file // empty' "$report" | git add --pathspec-from-file=-
          git diff --cached --quiet || { git commit --quiet --message "Refresh the snapshots"; git push --quiet; }
          exit "$status"
