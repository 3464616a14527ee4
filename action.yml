name: git foreman
description: Refuses a pull request that holds risky, unapproved work of coding agents, and shows the evidence on it
branding:
  icon: check-square
  color: orange

inputs:
  level:
    description: The level from which work is refused (low, medium, high or critical). By default the policy's, or high
    default: ""
  sarif:
    description: A file to write the result to, as SARIF 2.1.0
    default: ""
  comment:
    description: Whether to keep a comment on the pull request (true or false)
    default: "true"
  forge_reviews:
    description: With no team, whether an approving review on GitHub accepts the findings (true or false)
    default: "false"
  token:
    description: The token for fetching, the comment and the check
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Find git-foreman
      id: find
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/find.sh"

    # In the Action's own folder, so that no cargo configuration or toolchain file of the pull request applies.
    # The build is not cached: any job of the pull request could write that entry, and so choose its own judge.
    - name: Build git-foreman
      if: steps.find.outputs.found != 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.find.outputs.folder }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$FOLDER" --target-dir "$RUNNER_TEMP/git-foreman-target" \
          --debug --no-default-features --features github

    - name: Judge the change
      shell: bash
      env:
        PROGRAM: ${{ steps.find.outputs.program }}
        LEVEL: ${{ inputs.level }}
        SARIF: ${{ inputs.sarif }}
        COMMENT: ${{ inputs.comment }}
        FORGE_REVIEWS: ${{ inputs.forge_reviews }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/judge.sh"
