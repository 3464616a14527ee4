//! Completion and hook entries in real shells, and the manual page in the real `man`.

use crate::support::{BINARY, Repo};

const BASH: &str = r#"
source /usr/share/bash-completion/completions/git
source <(git foreman completions bash)
COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"$1"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
__git_wrap__git_main 2>/dev/null
printf '%s\n' "${COMPREPLY[@]}"
"#;

/// Types the line and a tab into an interactive shell, and then has it print the line.
const ZSH: &str = r#"
mkdir -p ~/functions && git foreman completions zsh > ~/functions/_git-foreman
print -l 'fpath=(~/functions $fpath)' 'autoload -U compinit; compinit -u' 'PS1=ready:' > ~/.zshrc
zmodload zsh/zpty
zpty shell TERM=dumb timeout --foreground 120 zsh -d -i
zpty -r shell seen '*ready:*'
zpty -w shell "$1"$'\t\C-e >~/line; exit\C-aecho '
while zpty -r shell seen; do :; done
print -r -- ${${=$(<~/line)}[-1]}
"#;

const FISH: &str = r#"
git foreman completions fish | source
complete -C $argv[1] | cut -f1 | sort -u
"#;

#[test]
fn each_shell_completes_git_foreman() {
    for (shell, script) in [("bash", BASH), ("zsh", ZSH), ("fish", FISH)] {
        let repo = Repo::unborn("");
        repo.write("../complete", script);
        for (typed, completed) in [
            ("git foreman unf", "unflag"),
            ("git foreman await --keep", "--keep-going"),
            ("git foreman await res", "resume"),
            ("git foreman team sync --comm", "--commit"),
            ("git -C . foreman init --agent gem", "gemini"),
        ] {
            assert_eq!(repo.sh(&format!("{shell} ../complete '{typed}'")), completed, "{shell}: {typed}");
        }
    }
}

#[test]
fn git_shows_the_manual_page_once_init_has_run() {
    let repo = Repo::unborn("");
    repo.sh(&format!("mkdir -p ~/.cargo/bin && ln -s '{BINARY}' ~/.cargo/bin"));
    let installed = |line: &str| repo.run(&format!("export PATH=~/.cargo/bin:$PATH MANWIDTH=200; {line}"));
    installed("git foreman init").exits(0).says("share/man/man1/git-foreman.1");
    installed("git foreman init").exits(0).never_says("Added");
    for line in ["git foreman --help", "git help foreman"] {
        let page = installed(line).exits(0).says("git foreman await step").says("--max-wakes").says("Exit status");
        assert_eq!(page.err, "");
    }
    installed("git foreman uninstall --global").exits(0);
    assert_eq!(repo.sh("ls ~/.cargo"), "bin");
}

#[test]
fn hook_entries_run_in_powershell() {
    let repo = Repo::new();
    repo.foreman("init --agent all").exits(0);
    let home = crate::tools().join("powershell");
    let powershell = |repo: &Repo, line: &str, input: &str| {
        let repo = repo.with_env("LINE", line).with_env("DOTNET_ROOT", home.join("lib/dotnet").to_str().unwrap());
        let quiet = "POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1";
        let ran = repo.feed(&format!("{quiet} {}/bin/pwsh -NoProfile -Command \"$LINE\"", home.display()), input);
        assert_eq!(ran.exits(0).all(), "");
    };
    for (file, event, entry, session_field) in [
        (".gemini/settings.json", "BeforeAgent", "hooks/0/command", "session_id"),
        (".codex/hooks.json", "UserPromptSubmit", "hooks/0/commandWindows", "session_id"),
        (".qwen/settings.json", "UserPromptSubmit", "hooks/0/command", "session_id"),
        (".cursor/hooks.json", "beforeSubmitPrompt", "command", "conversation_id"),
        (".github/hooks/git-foreman.json", "userPromptSubmitted", "powershell", "sessionId"),
    ] {
        let settings: serde_json::Value = serde_json::from_str(&repo.read(file)).unwrap();
        let line = settings.pointer(&format!("/hooks/{event}/0/{entry}")).unwrap().as_str().unwrap();
        let session = file.split(['.', '/']).nth(1).unwrap();
        let mut payload = serde_json::json!({session_field: session, "cwd": repo.dir, "prompt": "Tidy up"});
        if session != "github" {
            payload["hook_event_name"] = event.into();
        }
        powershell(&repo.with_env("PATH", "/usr/bin:/bin"), line, &payload.to_string());
        powershell(&repo, line, &payload.to_string());
        assert!(repo.read(&format!(".git/foreman/sessions/{session}.jsonl")).contains("Tidy up"));
    }
}
