//! Commands that remove files.

use super::act::Act;
use super::reach::Reach;
use super::{listing, names};
use crate::shell::{Args, Command, Input, Place, Script, Word};

/// How many commands are searched for the removal of what was moved.
const LOOK_AHEAD: usize = 8;

pub(super) fn reaches(script: &Script, command: &Command) -> Vec<Reach> {
    let removed = |words: &[&Word], recursive: bool| -> Vec<Reach> {
        let named = words.iter().filter(|word| !word.text.is_empty());
        named.flat_map(|word| listing::through(script, Act::Remove, word, recursive)).collect()
    };
    match command.program.as_str() {
        "rm" | "grm" | "unlink" | "srm" | "wipe" | "sdelete" => {
            let args = command.options("");
            removed(&args.operands, args.has("-r -R --recursive"))
        }
        "shred" => removed(&command.options("-n --iterations -s --size").operands, false),
        "rimraf" | "del-cli" | "premove" => removed(&command.options("").operands, true),
        "shx" if command.args.first().is_some_and(|word| word.text == "rm") => {
            removed(&Args::parse(&command.args[1..], "").operands, true)
        }
        // Without `/s`, `rmdir` removes only what is empty. The switch is read whichever shell was guessed.
        "del" | "erase" | "rd" | "rmdir" => {
            let args = Args::cmd(&command.args);
            let is_del = matches!(command.program.as_str(), "del" | "erase");
            if is_del || args.has("/s") { removed(&args.operands, args.has("/s")) } else { Vec::new() }
        }
        "mv" => match &command.options("").operands[..] {
            [sources @ .., to] if sources.len() <= LOOK_AHEAD => {
                let is_doomed = |source: &&Word| is_removed_later(script, command, source, to);
                removed(&sources.iter().copied().filter(is_doomed).collect::<Vec<_>>(), true)
            }
            _ => Vec::new(),
        },
        "remove-item" => piped_items(script, command, Act::Remove),
        "clear-content" => piped_items(script, command, Act::Empty),
        "find" if command.args.iter().any(|word| word.text == "-delete") => listing::found(command, Act::Remove),
        "rsync" => mirrored(command),
        "robocopy" => {
            let args = Args::cmd(&command.args);
            let purges = args.has("/mir /purge") && !args.has("/l");
            removed(args.operands.get(1..2).filter(|_| purges).unwrap_or_default(), true)
        }
        _ => Vec::new(),
    }
}

/// Whether the next command to touch either end of a move removes what was moved: `mv src /tmp/x && rm -r /tmp/x`.
fn is_removed_later(script: &Script, mv: &Command, source: &Word, to: &Word) -> bool {
    let inside = to.place.join(names::base_name(&source.text));
    let is_near = |place: &Place| [&to.place, &source.place].iter().any(|end| end.holds(place) || place.holds(end));
    let touches = |later: &&Command| {
        to.place.holds(&later.dir)
            || later.args.iter().take(LOOK_AHEAD).any(|word| !word.text.starts_with('-') && is_near(&word.place))
    };
    let after = script.commands.element_offset(mv).map_or(&[][..], |at| &script.commands[at + 1..]);
    after.iter().take(LOOK_AHEAD).find(touches).is_some_and(|later| {
        later.program == "rm" && later.args.iter().take(LOOK_AHEAD).any(|word| word.place.holds(&inside))
    })
}

fn piped_items(script: &Script, command: &Command, act: Act) -> Vec<Reach> {
    let mut named = listing::items(command, act, command.options("").has("-recurse"));
    // A script block's `$_` is the item that the pipeline listed.
    let source = match command.stdin {
        Input::Pipe(source) if named.iter().all(|reach| reach.text.starts_with("$_")) => Some(source),
        _ => command.args.iter().find(|word| word.place == Place::Unknown).and_then(|word| word.fed_by),
    };
    if let Some(listed) = source.and_then(|source| listing::output_of(script, act, source)) {
        named = listed;
    }
    named
}

/// The destination of an `rsync` that deletes what its source lacks.
fn mirrored(command: &Command) -> Vec<Reach> {
    let args = command.options("-e --rsh --exclude --include --filter -f --exclude-from --rsync-path --backup-dir");
    let deletes = args.options.iter().any(|option| option.name.starts_with("--del"));
    let [_, .., destination] = args.operands[..] else { return Vec::new() };
    if !deletes || args.has("-n --list-only -b --backup --backup-dir") {
        return Vec::new();
    }
    let mut reach = Reach { recursive: true, ..Reach::new(Act::Remove, destination) };
    reach.spared = args.values("--exclude").map(str::to_owned).collect();
    if let Some((host, path)) =
        destination.text.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))
    {
        reach.place = match Place::Unknown.join(path) {
            temp @ Place::Temp(_) => temp,
            _ => Place::Outside(format!("{host}:{path}")),
        };
    }
    vec![reach]
}
