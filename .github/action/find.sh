#!/usr/bin/env bash
# Finds the Action's program: on the runner, or as a release's checksummed binary. Otherwise it says where to build.
set -euo pipefail

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
found() {
  output found true
  output program "$1"
  exit 0
}
sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64; }

cd "$GITHUB_ACTION_PATH"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)
suffix=
[[ $RUNNER_OS != Windows ]] || suffix=.exe
folder=$RUNNER_TEMP/git-foreman
program=$folder/bin/git-foreman$suffix

# One in the workspace would be the pull request's own code.
installed=$(command -v git-foreman || true)
workspace=$(cd "$GITHUB_WORKSPACE" && pwd)
if [[ $installed == /* && $installed != "$workspace"/* && $("$installed" --version) == "git-foreman $version" ]]; then
  found "$installed"
fi

download() {
  curl --fail --silent --location --retry 3 --max-time 120 \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1"
}
# A release stands for this source only if the ref is one of its tags, or its commit.
is_released() {
  [[ -n $ACTION_REPOSITORY && -n $ACTION_REF ]] || return 1
  [[ v$version. == "$ACTION_REF".* || $(download COMMIT) == "$ACTION_REF" ]]
}

asset=git-foreman-$RUNNER_OS-$RUNNER_ARCH$suffix
mkdir -p "$folder/bin"
if is_released && sums=$(download SHA256SUMS) && download "$asset" >"$program"; then
  if ! grep -qxF "$(sha256 <"$program")  $asset" <<<"$sums"; then
    rm "$program"
    echo "::error::$asset of release v$version does not match its checksum. Run the job again, or pin another release."
    exit 1
  fi
  chmod +x "$program"
  # A runner older than the release's build machine cannot load it.
  if "$program" --version; then found "$program"; fi
fi

rm -f "$program"
echo "::warning::No release of git-foreman fits this ref and runner, so each job builds it. Pin a released tag to save that time."
output folder "$folder"
output program "$program"
