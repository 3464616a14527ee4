name: Foreman

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is also a change of the target branch
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions:
  contents: read
  pull-requests: write # the comment
  checks: write # the annotations

# Runs for one pull request take turns, so that an older verdict cannot overwrite a newer one. None is
# cancelled, as a cancelled check would hold up the merge.
concurrency:
  group: foreman-${{ github.ref }}

jobs:
  foreman:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/git-foreman@VERSION
        with:
          forge_reviews: true # with a team, its policy decides
