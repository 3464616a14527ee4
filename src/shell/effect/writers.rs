//! The programs that are known to write files, and which files.

use super::readers::gives;
use super::{Effect, edits, options_are_known, place};
use crate::runners::{self, Operands, Runner};
use crate::shell::{Args, Command, Place, Word};
use crate::words::listed;

/// Programs that write to each operand: their names, valued options, and how many operands come before the files.
const EACH_OPERAND: &[(&str, &str, usize)] = &[
    ("rm rmdir unlink rimraf trash tee sponge del erase rd dos2unix unix2dos", "", 0),
    ("shred", "-n -s", 0),
    ("touch", "-d -t -r", 0),
    ("truncate", "-s -r --size", 0),
    ("chown chgrp sd", "", 1),
];

pub(super) fn effect(command: &Command) -> Option<Effect> {
    let (program, words) = (command.program.as_str(), &command.args);
    if let Some((_, valued, skipped)) = EACH_OPERAND.iter().find(|(names, ..)| listed(names, program)) {
        return Some(edits(command.options(valued).operands.into_iter().skip(*skipped)));
    }
    Some(match program {
        "cp" | "mv" | "ln" | "install" | "rsync" | "scp" | "copy" | "move" | "ren" | "rename" => copy(command),
        "chmod" => edits(words.iter().filter(|word| !listed("-R -v -f", &word.text)).skip(1)),
        "sed" | "gsed" => in_place(words, "-e -f --expression --file", "-i -I --in-place")?,
        "perl" | "ruby" => in_place(words, "-e -E", "-i")?,
        "yq" => in_place(words, "", "-i --inplace")?,
        "sort" => edits(&Args::parse(words, "-o --output").words("-o --output", &command.dir)),
        "dd" => {
            let outputs = words.iter().filter_map(|word| Some(word.part(word.text.strip_prefix("of=")?, &command.dir)));
            edits(&outputs.collect::<Vec<_>>())
        }
        "patch" | "apply_patch" | "applypatch" if !gives(words, "--dry-run") => edits([]),
        "find" if words.iter().any(|word| word.text == "-delete") => {
            let roots: Vec<Place> =
                words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).map(place).collect();
            Effect::Edits(if roots.is_empty() { vec![command.dir.clone()] } else { roots })
        }
        "mktemp"
            if words
                .iter()
                .all(|word| word.text.starts_with('-') && !word.text.starts_with("-p") && !word.text.contains('=')) =>
        {
            Effect::NoEdit
        }
        "curl" => download(
            command,
            "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save --hsts --alt-svc --libcurl",
            "-O -J -K --remote-name --remote-name-all --config --output-dir",
        ),
        "wget" if gives(words, "--spider -O --output-document") => {
            download(command, "-O --output-document -o -a --output-file", "")
        }
        "wget" => edits([]),
        "remove-item" | "set-content" | "add-content" | "clear-content" | "out-file" | "new-item" | "tee-object"
        | "copy-item" | "move-item" | "rename-item" => cmdlet(command),
        _ => return None,
    })
}

fn copy(command: &Command) -> Effect {
    let valued = match command.program.as_str() {
        "rsync" => "-e --exclude --include",
        "scp" => "-i -P -o",
        _ => "-t --target-directory -m -S",
    };
    let args = command.options(valued);
    let mut targets = args.words("-t --target-directory", &command.dir);
    let moves = listed("mv move ren rename", &command.program) || args.has("--remove-source-files -d");
    match args.operands.split_last() {
        _ if moves => targets.extend(args.operands.iter().copied().cloned()),
        Some((last, [_, ..])) if targets.is_empty() && !last.text.contains(':') => targets.push((*last).clone()),
        _ => {}
    }
    edits(&targets)
}

/// The files of `sed -i` and its kind. Without one of `scripts`, the first operand is the script.
fn in_place(words: &[Word], scripts: &str, switches: &str) -> Option<Effect> {
    // The letters after `-i` are a backup suffix, and macOS takes an empty one as a word of its own.
    let is_switch = |word: &Word| word.text.starts_with("-i.") || word.text.starts_with("-pi.") || word.text.is_empty();
    let rest: Vec<Word> = words.iter().filter(|word| !is_switch(word)).cloned().collect();
    let args = Args::parse(&rest, scripts);
    let writes = args.has(switches) || words.iter().any(|word| is_switch(word) && !word.text.is_empty());
    writes.then(|| edits(args.operands.iter().copied().skip(usize::from(!args.has(scripts)))))
}

fn download(command: &Command, outputs: &str, unclear: &str) -> Effect {
    let args = Args::parse(&command.args, &[outputs, " -X -H -d -u -w -A -F -m --data --header"].concat());
    let mut files = args.words(outputs, &command.dir);
    files.retain(|file| !listed("- /dev/null /dev/stdout /dev/stderr", &file.text));
    match files.is_empty() {
        _ if args.has(unclear) || !args.operands.iter().all(|url| url.known || url.text.contains('/')) => edits([]),
        true => Effect::NoEdit,
        false => edits(&files),
    }
}

fn cmdlet(command: &Command) -> Effect {
    let paths = "-path -literalpath -filepath -destination -newname -name";
    let args = command.options(&[paths, " -value -encoding -itemtype -erroraction -include -exclude -filter"].concat());
    let named = args.words(paths, &command.dir);
    let positional = if command.program.ends_with("-item") { usize::MAX } else { usize::from(named.is_empty()) };
    edits(named.iter().chain(args.operands.iter().copied().take(positional)))
}

/// A formatter or fixer that is asked to write. It changes the files that it is given, or else its directory's.
pub(super) fn formatter(command: &Command) -> Option<Effect> {
    let can_fix = |runner: &&Runner| !runner.fixes_with.is_empty() || !runner.fixes_unless.is_empty();
    let mut fixers = runners::all().filter(can_fix).filter(|runner| runner.has_program(&command.program)).peekable();
    fixers.peek()?;
    let args = Args::parse(&command.args, "--config --line-length --select --ext --manifest-path");
    let given = |options: &str| command.args.iter().any(|word| listed(options, &word.text));
    let fixer = fixers.find(|runner| {
        let is_asked = match runner.fixes_with {
            "" => runner.subcommands().all(|accepts| args.operands.iter().take(2).any(|word| accepts(&word.text))),
            options => given(options),
        };
        is_asked && !given(runner.fixes_unless)
    })?;
    let files: Vec<Place> = args
        .operands
        .iter()
        .filter(|word| !listed("format fmt fix check lint run clippy", &word.text))
        .map(|word| place(word))
        .collect();
    // One that takes no paths works on whole packages, wherever in them it is started.
    if fixer.operands != Operands::Paths || !options_are_known(&command.args) {
        return Some(edits([]));
    }
    Some(Effect::Edits(if files.is_empty() { vec![command.dir.clone()] } else { files }))
}
