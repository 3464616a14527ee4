#!/usr/bin/env python3
"""Open a shell in tmux in which `agent` starts Claude Code or Codex as a person would, on the model of drive.py.

Each line of standard input is a list of further steps for the model, and is answered with a line once it is taken.
The terminal is closed when the input ends.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import drive


def set_up(agent: str, url: str, repo: str, home: Path) -> tuple[list[str], dict[str, str]]:
    """Answer the questions of a first start. Return the agent's arguments and environment."""
    model = drive.MODELS.get(agent, "claude-sonnet-4-5")
    env = drive.launch(agent, url, "", model, True, [])[1]
    if agent == "claude":
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [drive.KEY]},
            "projects": {repo: {"hasTrustDialogAccepted": True}},
        }
        (home / ".claude.json").write_text(json.dumps(state))
        return ["--model", model], env
    settings = [f'model="{model}"', "features.plugins=false", *drive.codex_settings(url)]
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text("\n".join([*settings, f'projects."{repo}".trust_level="trusted"']))
    return ["--dangerously-bypass-hook-trust"], env


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("agent", choices=["claude", "codex"])
    cli.add_argument("--bin", required=True, help="the agent's executable")
    cli.add_argument("--socket", required=True, help="where tmux listens")
    cli.add_argument("--no-isolate", action="store_true", help="stay in the current network namespace")
    args = cli.parse_args()
    if not args.no_isolate:
        drive.isolate()

    repo, home = os.getcwd(), Path.home()
    script = drive.Script(args.agent, repo, [])
    argv, env = set_up(args.agent, drive.serve(script, None), repo, home)
    start = home / ".bashrc"
    start.write_text(f"PS1='shell> '\nagent() {{ {shlex.join([args.bin, *argv])} \"$@\"; }}\n")
    (home / "tmp").mkdir(exist_ok=True)
    env = {**os.environ, **env, "LANG": "C.UTF-8", "CLAUDE_CODE_TMPDIR": str(home / "tmp")}
    tmux = ["tmux", "-S", args.socket]
    subprocess.run([*tmux, "new-session", "-d", "-x", "160", "-y", "100", "bash"], env=env, check=True)
    try:
        for line in sys.stdin:
            script.queues[0].extend(json.loads(line))
            print("taken", flush=True)
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)


if __name__ == "__main__":
    main()
