//! Commands that run another for each of many items: `xargs`, `parallel`, `concurrently`, `find` and `fd`.

use crate::shell::plan::{Plan, PlanStatus, Step};
use crate::shell::{Args, Command, Word};
use crate::words::listed;

/// Items that the line spells out are filled in, up to this many.
const MAX_ITEMS: usize = 64;
/// The options of `find` that write by themselves.
pub(in crate::shell) const FIND_WRITERS: &str = "-delete -fprint -fprint0 -fprintf -fls";
pub(in crate::shell) const FIND_RUNNERS: &str = "-exec -execdir -ok -okdir";
pub(in crate::shell) const FD_RUNNERS: &str = "-x -X --exec --exec-batch";

pub(super) fn plan(command: &Command, index: usize) -> Option<Plan> {
    match command.program.as_str() {
        "xargs" => xargs(command),
        "parallel" => parallel(command),
        "concurrently" | "conc" => Some(concurrently(command)),
        "find" | "gfind" => {
            let complete = !command.args.iter().any(|word| listed(FIND_WRITERS, &word.text) || !word.known);
            Some(Plan { complete, ..find_plan(command, index, FIND_RUNNERS, false) })
        }
        "fd" | "fdfind" => Some(find_plan(command, index, FD_RUNNERS, true)),
        _ => None,
    }
}

/// A plan to run `steps` for however many items there turn out to be.
fn for_each(steps: Vec<Step>, placeholder: &str, source: Option<usize>) -> Plan {
    let plan = Plan::of(steps.into_iter().map(|step| Step { optional: true, ..step }));
    Plan { placeholder: Some((placeholder.to_owned(), source)), consumes_input: true, keeps_going: true, ..plan }
}

/// The items in the input, as words: lines if `by_line`.
fn literal_items(input: Option<&Word>, by_line: bool) -> Option<Vec<Word>> {
    let input = input.filter(|input| input.known && !input.text.contains(['\'', '"', '\\', '\0']))?;
    let items =
        input.text.split(|c: char| c == '\n' || (!by_line && c.is_whitespace())).filter(|item| !item.is_empty());
    let items: Vec<Word> =
        items.take(MAX_ITEMS + 1).map(|item| Word { glob: input.glob, ..Word::literal(item) }).collect();
    (1..=MAX_ITEMS).contains(&items.len()).then_some(items)
}

fn filled(words: &[Word], placeholder: &str, item: &Word) -> Vec<Word> {
    let fill = |word: &Word| match word.text.matches(placeholder).count() {
        1..=4 => Word {
            text: word.text.replace(placeholder, &item.text),
            glob: item.glob,
            known: word.known && item.known,
            ..word.clone()
        },
        _ => word.clone(),
    };
    words.iter().map(fill).collect()
}

fn xargs(command: &Command) -> Option<Plan> {
    let valued = "-I -J -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file";
    let (args, words) = Args::leading(&command.args, valued);
    let default = [Word::literal("echo")];
    let words = if words.is_empty() { &default } else { words };
    let placeholder =
        args.value("-I -J --replace").or(args.has("-i --replace").then_some("{}")).filter(|text| !text.is_empty());
    let is_literal = !args.has("-0 -d -a --null --delimiter --arg-file");
    let items = literal_items(command.input.as_ref().filter(|_| is_literal), placeholder.is_some());
    let steps = match (placeholder, items) {
        (Some(placeholder), Some(items)) => {
            items.iter().map(|item| Step::words(filled(words, placeholder, item))).collect()
        }
        (Some(_), None) => vec![Step::words(words.to_vec())],
        (None, items) => vec![Step::words([words, &items.unwrap_or_else(|| vec![Word::literal("{}")])].concat())],
    };
    Some(for_each(steps, placeholder.unwrap_or("{}"), command.piped_from()))
}

fn parallel(command: &Command) -> Option<Plan> {
    let (args, rest) = Args::leading(&command.args, "-j -n -N -I -a -S --jobs --halt --colsep --timeout --joblog");
    let mut groups = rest.split(|word| word.text.starts_with(":::"));
    let mut code = Word::joined(groups.next()?, " ");
    if !code.text.contains('{') {
        code.text.push_str(" {}");
    }
    let steps = match groups.next().filter(|items| items.len() <= MAX_ITEMS) {
        Some(items) if code.text == " {}" => items.iter().map(|item| Step::code(&item.text)).collect(),
        Some(items) => {
            let quoted = items.iter().map(|item| Word::literal(item.quoted()));
            quoted.map(|item| Step::code(&filled(std::slice::from_ref(&code), "{}", &item)[0].text)).collect()
        }
        None => vec![Step::code(&code.text)],
    };
    let status = if args.has("--halt") || !code.known { PlanStatus::Independent } else { PlanStatus::FollowsSteps };
    (!args.has("--dry-run")).then(|| Plan { status, complete: false, ..for_each(steps, "{}", command.piped_from()) })
}

fn concurrently(command: &Command) -> Plan {
    let valued = "-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes --restart-tries";
    let args = Args::parse(&command.args, valued);
    let steps = args.operands.iter().map(|word| match word.text.split_once(':') {
        Some((runner, script)) if listed("npm pnpm yarn bun", runner) && script.contains('*') => {
            Step::words(["run-p", script].map(Word::literal))
        }
        Some((runner, script)) if listed("npm pnpm yarn bun", runner) => Step::code(&format!("{runner} run {script}")),
        _ => Step::code(&word.text),
    });
    let known = command.args.iter().all(|word| word.known);
    let status = if known && args.value("-s --success").is_none_or(|rule| rule == "all") {
        PlanStatus::FollowsSteps
    } else {
        PlanStatus::Independent
    };
    Plan { status, complete: known, keeps_going: true, ..Plan::of(steps) }
}

/// The commands that follow each of `runners`, up to `;` or `{} +`. If `appends`, the item is added where missing.
fn find_plan(command: &Command, index: usize, runners: &str, appends: bool) -> Plan {
    let mut steps = Vec::new();
    let mut rest = command.args.iter();
    while rest.any(|word| listed(runners, &word.text)) {
        let mut words: Vec<Word> = Vec::new();
        for word in rest.by_ref() {
            if word.text == ";" || (word.text == "+" && words.last().is_some_and(|last| last.text == "{}")) {
                break;
            }
            words.push(if appends && listed("{.} {/} {//} {/.}", &word.text) {
                Word::literal("{}")
            } else {
                word.clone()
            });
        }
        if appends && !words.iter().any(|word| word.text.contains("{}")) {
            words.push(Word::literal("{}"));
        }
        steps.push(Step::words(words));
    }
    Plan { status: PlanStatus::Independent, ..for_each(steps, "{}", Some(index)) }
}
