//! What a command prints, and which files its output replaces.

use crate::shell::{Command, Input, Output, Script, Word};
use crate::words::any_case::fits_any;
use crate::words::listed;

/// The files that a redirection or `tee` starts afresh.
pub(super) fn truncated(command: &Command) -> Vec<&Word> {
    let mut files = Vec::new();
    if command.program == "tee" {
        let args = command.options("");
        if !args.has("-a --append") {
            files = args.operands;
        }
    }
    if let Output::File { target, append: false } = &command.stdout {
        files.push(target);
    }
    files
}

/// The text that `command` prints, if the line spells it out.
pub(super) fn printed(script: &Script, command: &Command) -> Option<String> {
    let passed_on = |command: &Command| match &command.stdin {
        Input::Text(text) => Some(text.clone()),
        Input::File(file) if is_null(file) => Some(String::new()),
        _ => None,
    };
    let spelled = |command: &Command| match (command.program.as_str(), &command.args[..]) {
        ("" | ":" | "true" | "echo." | "$null", _) => Some(String::new()),
        ("echo" | "printf" | "write-output", words) => {
            let words =
                words.iter().map(|word| word.text.as_str()).skip_while(|word| fits_any("-n -e -ne %s %s\\n", word));
            Some(words.collect::<Vec<_>>().join(" ").replace("\\n", "\n"))
        }
        ("cat" | "type", [file]) | ("head" | "tail", [.., file]) if is_null(file) => Some(String::new()),
        ("cat", []) | ("tee", _) => passed_on(command),
        _ => None,
    };
    match command.stdin {
        Input::Pipe(source) if listed("cat tee", &command.program) => spelled(script.commands.get(source)?),
        _ => spelled(command),
    }
}

pub(super) fn is_null(word: &Word) -> bool {
    word.text == "/dev/null" || word.text.eq_ignore_ascii_case("nul")
}
