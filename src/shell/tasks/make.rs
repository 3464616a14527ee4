//! Makefiles: explicit rules, their prerequisites and simple variables.

use std::collections::{BTreeMap, BTreeSet};

use super::{File, MAX_LINE, Resolved, UNKNOWN, recipe_line, texts, with_args};
use crate::shell::plan::{Plan, Sources, Step};
use crate::shell::syntax::is_name;
use crate::shell::{Args, Command, Task, Word};
use crate::words::listed;

pub(in crate::shell) const VALUED: &str = "-C -f -I -o -W --directory --file --makefile --include-dir";
/// How deep prerequisites and variables may nest.
const MAX_DEPTH: usize = 16;
/// The most bytes that expanding variables may handle for one command.
const BUDGET: usize = 1 << 20;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, String>,
    /// Set on the command line, so the file cannot change them.
    fixed: BTreeSet<String>,
    rules: BTreeMap<String, Rule>,
    first: Option<String>,
    /// It includes files or has pattern rules, which are not followed.
    partial: bool,
    budget: std::cell::Cell<usize>,
}

#[derive(Default)]
struct Rule {
    /// Both lists say whether each entry stands inside a conditional.
    prerequisites: Vec<(String, bool)>,
    recipe: Vec<(String, bool)>,
    /// The target was named again, so a further recipe replaces this one.
    restated: bool,
}

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let args = Args::parse(&command.args, VALUED);
    let is_count = |word: &Word| word.text.parse::<f32>().is_ok() || (!word.known && args.has("-j --jobs"));
    let (settings, targets): (Vec<&Word>, Vec<&Word>) = args
        .operands
        .iter()
        .filter(|word| word.text.contains('=') || !is_count(word))
        .partition(|word| word.text.contains('='));
    let dry_run = args.has("-n -q -t --dry-run --just-print --recon --question --touch");
    let task = Task { names: texts(targets), args: texts(settings), filtered: false, dry_run };
    if args.has("-v -h") {
        return None;
    }
    let name = args.value("-f --file --makefile");
    let file = File::within(sources, "", name.unwrap_or("GNUmakefile makefile Makefile"));
    Some((task.clone(), file.and_then(|file| plan(&file, &task, command, &args))))
}

fn plan(file: &File, task: &Task, command: &Command, args: &Args) -> Option<Plan> {
    let mut makefile = Makefile { budget: BUDGET.into(), ..Makefile::default() };
    // An inner `make` inherits the settings.
    let make = with_args("make", &task.args.iter().map(Word::literal).collect::<Vec<_>>());
    let built_in = [("MAKE", make.as_str()), ("RM", "rm -f"), ("CURDIR", "$${PWD}"), ("SHELL", "sh")];
    let inherited = command.env.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?.text.as_str())));
    let given = task.args.iter().filter_map(|setting| setting.split_once('='));
    makefile
        .variables
        .extend(built_in.into_iter().chain(inherited).chain(given.clone()).map(|(k, v)| (k.into(), v.into())));
    makefile.fixed.extend(given.map(|(name, _)| name.to_owned()));
    makefile.read(&file.text);
    let default = makefile.variables.get(".DEFAULT_GOAL").or(makefile.first.as_ref()).cloned();
    let mut plan = Plan { complete: !makefile.partial, keeps_going: args.has("-k --keep-going"), ..Plan::default() };
    let mut seen = BTreeSet::new();
    for target in if task.names.is_empty() { vec![default?] } else { task.names.clone() } {
        makefile.visit(&target, false, 0, &mut seen, &mut plan);
    }
    let flags = makefile.variables.get("MAKEFLAGS").map_or("", String::as_str).split_whitespace();
    let short = |letters: &[char]| flags.clone().any(|flag| !flag.starts_with("--") && flag.contains(letters));
    let ignores = args.has("-i --ignore-errors") || makefile.rules.contains_key(".IGNORE");
    let ignores =
        ignores || short(&['i', 'n', 't', 'q']) || flags.clone().any(|flag| listed("--ignore-errors --dry-run", flag));
    plan.steps.iter_mut().for_each(|step| step.failure_ignored |= ignores);
    Some(plan)
}

impl Makefile {
    fn read(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let (mut targets, mut conditionals, mut defining) = (Vec::<String>::new(), 0usize, false);
        for line in text.lines() {
            let conditional = conditionals > 0;
            let code = line.split('#').next().unwrap_or("").trim();
            let (keyword, rest) = code.split_once([' ', '(']).unwrap_or((code, ""));
            match keyword {
                _ if defining => defining = keyword != "endef",
                _ if line.starts_with('\t') && !targets.is_empty() => {
                    self.add_recipe(&targets, &line[1..], conditional)
                }
                "" | "else" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals += 1,
                "endif" => conditionals = conditionals.saturating_sub(1),
                "include" | "-include" | "sinclude" => self.partial = true,
                "define" => {
                    defining = true;
                    self.variables
                        .insert(rest.trim_end_matches(['=', ':', ' ']).to_owned(), "$(opaque text)".to_owned());
                }
                "export" | "override" => targets = self.statement(rest, conditional),
                _ => targets = self.statement(code, conditional),
            }
        }
    }

    /// Reads an assignment or a rule's head, and returns the rule's targets.
    fn statement(&mut self, code: &str, conditional: bool) -> Vec<String> {
        let Some(at) = code.find([':', '=']) else { return Vec::new() };
        let (left, right) = (&code[..at], code[at..].trim_start_matches(':'));
        if let Some(value) = right.strip_prefix('=') {
            self.assign(left, value.trim(), conditional);
            return Vec::new();
        }
        let (prerequisites, recipe) = right.split_once(';').map_or((right, None), |(a, b)| (a, Some(b)));
        if let Some((name, _)) = prerequisites.split_once('=') {
            // A value for one target only: which value a recipe sees is not worked out.
            self.assign(name.trim_end_matches(':').trim_start().trim_start_matches("export "), "", true);
            return Vec::new();
        }
        let targets: Vec<String> = self.expand(left, 0).split_whitespace().take(64).map(str::to_owned).collect();
        let prerequisites = self.expand(prerequisites, 0);
        for target in &targets {
            self.partial |= target.contains('%');
            if !target.starts_with('.') && !target.contains('%') {
                self.first.get_or_insert_with(|| target.clone());
            }
            let names = prerequisites.split_whitespace().filter(|name| *name != "|");
            let affordable = self.spend(prerequisites.len());
            let rule = self.rules.entry(target.clone()).or_default();
            rule.prerequisites.extend(names.filter(|_| affordable).map(|name| (name.to_owned(), conditional)));
            rule.restated = !rule.recipe.is_empty() && !code[at..].starts_with("::");
        }
        if let Some(recipe) = recipe {
            self.add_recipe(&targets, recipe, conditional);
        }
        targets
    }

    fn add_recipe(&mut self, targets: &[String], line: &str, conditional: bool) {
        for target in targets {
            if self.spend(line.len()) {
                let rule = self.rules.entry(target.clone()).or_default();
                if std::mem::take(&mut rule.restated) {
                    rule.recipe.retain_mut(|(_, doubtful)| {
                        *doubtful = true;
                        conditional
                    });
                }
                rule.recipe.push((line.to_owned(), conditional));
            }
        }
    }

    fn assign(&mut self, left: &str, value: &str, conditional: bool) {
        let name = left.trim_end_matches(['?', '+', '!']).trim();
        let old = self.variables.get(name);
        let value = match (left.chars().next_back(), old) {
            _ if self.fixed.contains(name) => return,
            (Some('?'), Some(_)) => return,
            _ if conditional || left.ends_with('!') => "$(opaque value)".to_owned(),
            (Some('+'), Some(old)) if old.len() < MAX_LINE => format!("{old} {value}"),
            _ => value.to_owned(),
        };
        self.variables.insert(name.to_owned(), value);
    }

    fn spend(&self, bytes: usize) -> bool {
        self.budget.replace(self.budget.get().saturating_sub(bytes + 1)) > bytes
    }

    fn expand(&self, text: &str, depth: usize) -> String {
        if depth > MAX_DEPTH || !self.spend(text.len()) {
            return UNKNOWN.to_owned();
        }
        let (mut out, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let (name, tail) = reference(after);
            match (name, self.variables.get(name)) {
                ("$", _) => out.push('$'),
                (_, Some(value)) => out.push_str(&self.expand(value, depth + 1)),
                ("shell pwd", _) => out.push_str("${PWD}"),
                // Make reads the environment too.
                _ if is_name(name) && !self.partial => out.extend(["${", name, "}"]),
                _ => out.push_str(UNKNOWN),
            }
            rest = tail;
        }
        out + rest
    }

    fn visit(&mut self, target: &str, doubtful: bool, depth: usize, seen: &mut BTreeSet<String>, plan: &mut Plan) {
        if !seen.insert(target.to_owned()) {
            return;
        }
        let Some(rule) = self.rules.remove(target).filter(|_| depth < MAX_DEPTH) else {
            plan.complete = false;
            return;
        };
        for (prerequisite, conditional) in &rule.prerequisites {
            self.visit(prerequisite, doubtful || *conditional, depth + 1, seen, plan);
        }
        let names: Vec<&str> = rule.prerequisites.iter().map(|(name, _)| name.as_str()).collect();
        let automatic =
            [("@", target.to_owned()), ("<", names.first().unwrap_or(&"").to_string()), ("^", names.join(" "))];
        self.variables.extend(automatic.map(|(name, value)| (name.to_owned(), value)));
        // Make skips a target that is not phony if a newer file of that name exists.
        let phony = self.rules.get(".PHONY").is_some_and(|rule| {
            self.spend(rule.prerequisites.len()) && rule.prerequisites.iter().any(|(name, _)| name == target)
        });
        let mut lines: Vec<(String, bool)> =
            rule.recipe.iter().map(|(line, doubt)| (self.expand(line, 0), *doubt)).collect();
        if self.rules.contains_key(".ONESHELL") && !lines.is_empty() {
            let rest = lines[1..].iter().map(|(line, _)| line.trim_start_matches(['@', '-', '\t', ' ']));
            let code = std::iter::once(lines[0].0.as_str()).chain(rest).collect::<Vec<_>>().join("\n");
            lines = vec![(code, lines.iter().any(|(_, conditional)| *conditional))];
        }
        let flags =
            [self.expand("$(SHELL)", 0), self.variables.get(".SHELLFLAGS").cloned().unwrap_or_default()].join(" ");
        let errexit = flags
            .split_whitespace()
            .any(|flag| flag == "errexit" || (flag.starts_with("-e") && !flag.starts_with("--")));
        let options =
            [if errexit { "-e " } else { "" }, if flags.contains("pipefail") { "-o pipefail" } else { "" }].concat();
        plan.steps.extend(lines.iter().map(|(line, conditional)| {
            let step = recipe_line(line, &options);
            Step { optional: step.optional || doubtful || *conditional || !phony, ..step }
        }));
    }
}

/// Splits what follows a `$` into the reference's content and the rest.
fn reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut open = 0usize;
    let closes = |c: char| {
        open = if matches!(c, '(' | '{') { open + 1 } else { open - usize::from(matches!(c, ')' | '}')) };
        open == 0
    };
    text.find(closes).map_or((text, ""), |end| (&text[1..end], &text[end + 1..]))
}
