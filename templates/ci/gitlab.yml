# Gates merge requests. Replace OWNER/git-foreman with the repository that holds git foreman, and v0.1.0
# with one of its tags.

# Without these rules the merge request's pipeline would hold only this job, and GitLab would merge on that alone.
# If the project has a `workflow` of its own, keep it, and see that it lets merge request pipelines run.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

foreman:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    # Built outside the checkout, so that no cargo configuration of the merge request applies.
    - (cd / && cargo install --locked --git https://github.com/OWNER/git-foreman --tag v0.1.0 --debug --no-default-features --features github git-foreman)
  script:
    # In a fork's own pipeline `origin` is the fork, whose keys must not count.
    - test "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" || { echo "Run this pipeline in the parent project."; exit 1; }
    - target=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    - git fetch --no-tags origin "+refs/heads/$target:refs/remotes/origin/$target"
    - git foreman ci --range "origin/$target..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}" --branch="$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"
