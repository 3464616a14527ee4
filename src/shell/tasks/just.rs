//! Justfiles: recipes, their parameters and dependencies, and string variables.

use std::collections::BTreeMap;

use super::{File, Resolved, UNKNOWN, call, fill, recipe_line, texts};
use crate::shell::plan::{Plan, Sources, Step, script_step};
use crate::shell::{Args, Command, Task, Word};

const NAMES: &str = "justfile Justfile .justfile";
const MAX_RECIPES: usize = 32;

#[derive(Default)]
struct Justfile<'a> {
    variables: BTreeMap<&'a str, &'a str>,
    aliases: BTreeMap<&'a str, &'a str>,
    recipes: Vec<Recipe<'a>>,
    /// It chooses its own working directory.
    customised: bool,
}

#[derive(Default)]
struct Recipe<'a> {
    name: &'a str,
    parameters: Vec<&'a str>,
    dependencies: &'a str,
    body: Vec<&'a str>,
    /// An attribute may keep it from running as written.
    doubtful: bool,
}

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let (args, rest) = Args::leading(&command.args, "-f --justfile -d --working-directory --shell --dotenv-path");
    if args.has("-l --list -s --show --summary --dump --evaluate --fmt --init --variables --choose -h -V") {
        return None;
    }
    let (settings, mut words) = rest.split_at(rest.iter().take_while(|word| word.text.contains('=')).count());
    let mut task = Task { dry_run: args.has("-n --dry-run"), ..Task::default() };
    let file = match args.value("-f --justfile").map(|path| path.split_at(path.rfind('/').map_or(0, |at| at + 1))) {
        Some((dir, name)) => File::within(sources, dir, name),
        None => File::nearest(sources, NAMES),
    };
    let mut justfile = Justfile::read(file.as_ref().map_or("", |file| &file.text));
    justfile.variables.extend(settings.iter().filter_map(|word| word.text.split_once('=')));
    let mut steps = justfile.recipes.first().filter(|_| words.is_empty()).map(|recipe| justfile.steps(recipe, &[]));
    while let Some((name, rest)) = words.split_first() {
        let name = justfile.aliases.get(name.text.as_str()).copied().unwrap_or(&name.text);
        let recipe =
            justfile.recipes.iter().find(|recipe| recipe.name == name).filter(|_| task.names.len() < MAX_RECIPES);
        let fixed = recipe.filter(|recipe| !recipe.parameters.iter().any(|name| name.starts_with(['*', '+'])));
        let (given, later) = rest.split_at(fixed.map_or(rest.len(), |recipe| recipe.parameters.len().min(rest.len())));
        task.names.push(name.to_owned());
        task.args.extend(texts(given));
        steps = recipe.map(|recipe| steps.into_iter().flatten().chain(justfile.steps(recipe, given)).collect());
        words = later;
    }
    let plain = !justfile.customised && !args.has("-d --working-directory");
    let plan: Option<Plan> =
        file.as_ref().zip(steps).map(|(file, steps)| file.plan(if plain { "" } else { UNKNOWN }, steps));
    Some((task, plan))
}

fn unquoted(value: &str) -> Option<&str> {
    let inner = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
    inner('"').or(inner('\''))
}

impl<'a> Justfile<'a> {
    fn read(text: &'a str) -> Self {
        let mut file = Self::default();
        let (mut in_recipe, mut doubtful) = (false, false);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with([' ', '\t']) {
                if in_recipe && let Some(recipe) = file.recipes.last_mut() {
                    recipe.body.push(line.trim());
                }
                continue;
            }
            in_recipe = false;
            if line.starts_with('[') {
                doubtful |=
                    !["[private", "[group", "[doc", "[confirm", "[default"].iter().any(|known| line.starts_with(known));
            } else if line.starts_with('#') {
            } else if let Some((name, value)) = line.split_once(":=") {
                match (name.split_whitespace().take(2).collect::<Vec<_>>().as_slice(), unquoted(value.trim())) {
                    (["alias", name], _) => drop(file.aliases.insert(name, value.trim())),
                    (["set", name], _) => file.customised |= *name == "working-directory",
                    ([.., name], Some(value)) => drop(file.variables.insert(name, value)),
                    _ => {}
                }
            } else if let Some((head, dependencies)) =
                line.split_once(": ").or(line.strip_suffix(':').map(|head| (head, "")))
            {
                let mut words = head.trim_start_matches('@').split_whitespace();
                let (name, doubtful) = (words.next().unwrap_or(""), std::mem::take(&mut doubtful));
                let parameters = words.collect();
                file.recipes.push(Recipe { name, parameters, dependencies, body: Vec::new(), doubtful });
                in_recipe = true;
            }
        }
        file
    }

    fn steps(&self, recipe: &Recipe, given: &[Word]) -> Vec<Step> {
        let mut values = BTreeMap::new();
        for (index, parameter) in recipe.parameters.iter().enumerate().take(MAX_RECIPES) {
            let (name, default) =
                parameter.split_once('=').map_or((*parameter, Some("")), |(name, value)| (name, unquoted(value)));
            let words = if name.starts_with(['*', '+']) { given.get(index..) } else { given.get(index..=index) };
            let value = words.filter(|words| !words.is_empty()).map(|words| Word::joined(words, " ").text);
            values.insert(name.trim_start_matches(['*', '+', '$']), value.or(default.map(str::to_owned)));
        }
        let value = |name: &str| {
            values.get(name).cloned().unwrap_or_else(|| self.variables.get(name).map(|value| (*value).to_owned()))
        };
        let body = fill(&recipe.body.join("\n"), value);
        let own: Vec<Step> = match body.starts_with("#!") {
            true => script_step(&body, Vec::new())
                .into_iter()
                .map(|step| Step { optional: body.contains(UNKNOWN), ..step })
                .collect(),
            false => body.replace("\\\n", " ").lines().map(|line| recipe_line(line, "")).collect(),
        };
        let dependencies = recipe.dependencies.split('#').next().unwrap_or("");
        let (before, after) = dependencies.split_once("&&").unwrap_or((dependencies, ""));
        let steps = calls(before).chain(own).chain(calls(after));
        steps.map(|step| Step { optional: step.optional || recipe.doubtful, ..step }).collect()
    }
}

/// A step for each of `name` and `(name argument…)`.
fn calls(dependencies: &str) -> impl Iterator<Item = Step> {
    dependencies.split(['(', ')']).enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().map(|name| call(&["just", name])).collect(),
        _ => {
            let words = part.split_whitespace().enumerate();
            let words = words.map(|(at, word)| if at == 0 { word } else { unquoted(word).unwrap_or(UNKNOWN) });
            vec![call(&std::iter::once("just").chain(words).collect::<Vec<_>>())]
        }
    })
}
