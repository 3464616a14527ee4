# GitHub keeps one check for a pull request's pushes and another for its reviews, and a merge needs both. When one of
# them reaches a new verdict, this runs the other again. It checks nothing out, and works for forks too.
name: Foreman rerun

on:
  workflow_run:
    workflows: [Foreman]
    types: [completed]

permissions:
  actions: write

jobs:
  rerun:
    # A run that this workflow started starts no other.
    if: >-
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
      && github.event.workflow_run.triggering_actor.login != 'github-actions[bot]'
      && (github.event.workflow_run.event == 'pull_request_review'
      || (github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.run_attempt > 1))
    runs-on: ubuntu-latest
    steps:
      - shell: bash
        env:
          TOKEN: ${{ github.token }}
        run: |
          field() { jq -r ".workflow_run.$1" "$GITHUB_EVENT_PATH"; }
          api() {
            curl --fail --silent --show-error --retry 3 --header "Authorization: Bearer $TOKEN" \
              --request "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$2"
          }
          other=pull_request
          [[ $(field event) != pull_request ]] || other=pull_request_review
          stale=$(api GET "workflows/$(field workflow_id)/runs?event=$other&head_sha=$(field head_sha)&per_page=1" |
            jq --arg now "$(field conclusion)" '.workflow_runs[] | select(.status == "completed" and .conclusion != $now).id')
          [[ -z $stale ]] || api POST "runs/$stale/rerun"
