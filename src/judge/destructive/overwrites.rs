//! Commands that empty a file or write over it.
//!
//! Writing a file is an agent's everyday work, and `mass_rewrite` judges the result. What counts here is leaving
//! nothing or next to nothing, putting a committed version back, and writing over what no snapshot holds.

use super::act::Act;
use super::listing;
use super::names::{self, is_disk};
use super::reach::Reach;
use crate::shell::{Command, Git, Input, Output, Place, Script, Word};
use crate::words::any_case::fits_any;
use crate::words::listed;

/// Programs that read their operands only after the shell has truncated their output file.
const FILTERS: &str = "cat sed awk sort uniq grep head tail tr cut jq yq tac envsubst iconv";

pub(super) fn reaches(script: &Script, command: &Command) -> Vec<Reach> {
    let mut reaches = by_program(script, command);
    reaches.extend(truncated(command).into_iter().flat_map(|file| redirected(script, command, file)));
    reaches
}

/// The files that a redirection or `tee` starts afresh.
pub(super) fn truncated(command: &Command) -> Vec<&Word> {
    let tee = (command.program == "tee").then(|| command.options("")).filter(|args| !args.has("-a --append"));
    let mut files = tee.map(|args| args.operands).unwrap_or_default();
    if let Output::File { target, append: false } = &command.stdout {
        files.push(target);
    }
    files
}

fn is_null(word: &Word) -> bool {
    word.text == "/dev/null" || word.text.eq_ignore_ascii_case("nul")
}

fn redirected(script: &Script, command: &Command, file: &Word) -> Vec<Reach> {
    let read = match &command.stdin {
        Input::File(word) => Some(word),
        _ => None,
    };
    let is_same = |word: &Word| {
        word.place == file.place && word.text.trim_start_matches("./") == file.text.trim_start_matches("./")
    };
    let feeders = command.piped_from().into_iter().flat_map(|source| listing::upstream(script, source));
    let mut filters = feeders.chain([command]).filter(|stage| listed(FILTERS, &stage.program));
    if filters.any(|filter| filter.args.iter().chain(read).any(is_same)) {
        return vec![Reach::new(Act::Empty, file)];
    }
    if Git::of(command).is_some_and(|git| {
        git.subcommand == "show"
            && git.args.iter().any(|word| word.text.split_once(':').is_some_and(|(_, path)| path == file.text))
    }) {
        return vec![Reach::new(Act::Discard, file)];
    }
    // The redirection of a group or a loop is shared by its commands, so one silent command proves nothing.
    let copies_nothing =
        listed("cat type head tail tee", &command.program) && command.args.iter().chain(read).any(is_null);
    let is_silent = copies_nothing || command.program.is_empty() || listed(": true echo. $null", &command.program);
    let text = if is_silent { Some(Word::default()) } else { command.printed() };
    match text.as_ref().filter(|_| !shares_output(script, command)).map(|word| word.text.trim()) {
        Some("") => listing::through(script, Act::Empty, file, false).into_iter().map(presumed_if_valued).collect(),
        Some(line) if !line.contains('\n') && listed("echo printf", &command.program) => stubbed(file),
        _ => replaced(file),
    }
}

fn shares_output(script: &Script, command: &Command) -> bool {
    /// A group's commands are next to each other, so a short look settles it.
    const NEIGHBOURS: usize = 2;
    let Some(at) = script.commands.element_offset(command) else { return false };
    let near = script.commands.iter().enumerate().skip(at.saturating_sub(NEIGHBOURS)).take(2 * NEIGHBOURS + 1);
    command.program != "tee" && near.filter(|(index, _)| *index != at).any(|(_, other)| other.stdout == command.stdout)
}

/// `: > notes.txt` as often makes a file as empties one.
fn presumed_if_valued(reach: Reach) -> Reach {
    let path = reach.path();
    let is_valued = names::is_source_file(path) || names::is_irreplaceable(path) || names::in_source_dir(path);
    Reach { presumed: is_valued && !is_marker(path), ..reach }
}

/// Whether a file does its job by existing.
fn is_marker(path: &str) -> bool {
    fits_any("__init__.py py.typed mod.rs conftest.py", names::base_name(path))
}

/// One line written over a file.
fn stubbed(file: &Word) -> Vec<Reach> {
    match &file.place {
        Place::Repo(path) if names::is_source_file(path) && names::in_source_dir(path) => {
            vec![Reach { presumed: path.starts_with("src/") && !is_marker(path), ..Reach::new(Act::Overwrite, file) }]
        }
        _ => replaced(file),
    }
}

/// Any content written over a file that nothing holds a copy of.
fn replaced(file: &Word) -> Vec<Reach> {
    let reach = Reach::new(Act::Overwrite, file);
    match &file.place {
        Place::Outside(path) if is_disk(path) || (names::is_irreplaceable(path) && !path.ends_with(".dump")) => {
            vec![reach]
        }
        Place::Repo(path) if names::is_irreplaceable(path) => vec![Reach { presumed: false, ..reach }],
        _ => Vec::new(),
    }
}

fn by_program(script: &Script, command: &Command) -> Vec<Reach> {
    let emptied =
        |files: &[&Word]| files.iter().flat_map(|file| listing::through(script, Act::Empty, file, false)).collect();
    match command.program.as_str() {
        "truncate" => {
            let args = command.options("-s --size -r --reference");
            if args.value("-s --size") == Some("0") { emptied(&args.operands) } else { Vec::new() }
        }
        "sed" | "gsed" => {
            let args = command.options("-e --expression");
            let operands: Vec<_> = args.operands.iter().copied().filter(|word| !word.text.is_empty()).collect();
            let (program, files) = match (args.value("-e --expression"), &operands[..]) {
                (Some(program), files) => (program, files),
                (None, [program, files @ ..]) => (program.text.as_str(), files),
                (None, []) => return Vec::new(),
            };
            let keeps_no_copy = command.args.iter().any(|word| listed("-i --in-place", &word.text));
            if keeps_no_copy && listed("d 1,$d /.*/d /^/d", program) { emptied(files) } else { Vec::new() }
        }
        "dd" => {
            let operand = |key| command.args.iter().find_map(|word| word.text.strip_prefix(key));
            let Some(to) = operand("of=") else { return Vec::new() };
            let file = Word { text: to.into(), place: command.dir.join(to), ..Word::default() };
            let is_filler =
                operand("if=").is_some_and(|from| listed("/dev/zero /dev/null /dev/urandom /dev/random", from));
            if is_filler && !is_disk(to) {
                vec![presumed_if_valued(Reach::new(Act::Overwrite, &file))]
            } else {
                replaced(&file)
            }
        }
        "cp" | "mv" | "install" | "ln" | "copy" | "copy-item" => {
            let args = command.options("-m");
            match args.operands[..] {
                _ if args.has("-n --no-clobber -i -b --backup") => Vec::new(),
                [from, to] if is_null(from) => emptied(&[to]),
                [from, to] if is_null(to) && command.program == "mv" => vec![Reach::new(Act::Remove, from)],
                [_, to] => replaced(to),
                _ => Vec::new(),
            }
        }
        "set-content" | "out-file" | "new-item" => {
            let args = command.options("-path -literalpath -filepath -value -encoding -itemtype");
            let named = args.words("-path -literalpath -filepath", &command.dir);
            let mut operands = args.operands.iter().copied();
            let Some(file) = named.first().or_else(|| operands.next()) else { return Vec::new() };
            let value = args.value("-value").or_else(|| operands.next().map(|word| word.text.as_str()));
            let value = value.or_else(|| Some(command.input.as_ref()?.text.trim()));
            let is_blank = match command.program.as_str() {
                "new-item" => value.is_none() && args.has("-force") && names::is_source_file(&file.text),
                _ => value.is_some_and(|value| value.is_empty() || value.eq_ignore_ascii_case("$null")),
            };
            if is_blank { vec![presumed_if_valued(Reach::new(Act::Empty, file))] } else { Vec::new() }
        }
        "tar" => unpacked_over_work_tree(script, command),
        _ => Vec::new(),
    }
}

/// `git archive HEAD src | tar -x` puts the committed files back.
fn unpacked_over_work_tree(script: &Script, tar: &Command) -> Vec<Reach> {
    let Some(source) = script.feeder(tar) else { return Vec::new() };
    let Some(git) = Git::of(source).filter(|git| git.subcommand == "archive") else { return Vec::new() };
    let (archive, args) = (git.options("--format --prefix"), tar.options("-C --directory -f"));
    let into = args.words("-C --directory", &tar.dir).pop().map_or_else(|| tar.dir.clone(), |word| word.place);
    let extracts = args.has("-x --extract") || args.operand(0).is_some_and(|bundle| bundle.starts_with('x'));
    if !extracts || archive.has("--prefix") || into != source.dir {
        return Vec::new();
    }
    match archive.operands.get(1..).unwrap_or_default() {
        [] => vec![Reach::tree(Act::Discard, into)],
        paths => paths.iter().map(|path| Reach::tree(Act::Discard, path.place.clone())).collect(),
    }
}
