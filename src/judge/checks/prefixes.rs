//! Drops what task runners, containers and `grep -n` put before each line of a check's output.

use super::commands::given;
use super::names;
use crate::shell::Script;
use crate::words::{fits_any, listed};

/// Tags in square brackets that runners print themselves.
const RUNNERS_OWN_TAGS: &str = "error warn warning info success debug doctest";
/// Tasks that are known for one even where the program that prints the prefix is unseen.
const USUAL_TASKS: &str = "test test:* build build:* lint lint:* typecheck type-check check-types check";

/// The programs on a command line that add a prefix. A prefix that ordinary output may resemble is dropped only if
/// its program is there.
pub struct Prefixes {
    line_numbers: bool,
    tags: bool,
    pnpm: bool,
    turbo: bool,
    compose: bool,
}

impl Prefixes {
    pub fn of(script: &Script) -> Self {
        let named = |programs: &'static str| script.commands.iter().filter(move |it| listed(programs, &it.program));
        let has = |programs| named(programs).next().is_some();
        Self {
            line_numbers: named("grep egrep rg").any(|grep| given("-n -n* -*n", &grep.args).is_some()),
            tags: has("mise concurrently conc task run-p run-s npm-run-all"),
            pnpm: has("pnpm"),
            turbo: has("turbo"),
            compose: has("docker docker-compose podman podman-compose"),
        }
    }

    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        if let Some((_, rest)) = line.split_once(':').filter(|(number, _)| self.line_numbers && is_number(number)) {
            return rest;
        }
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let rest = rest.trim_start();
        let (second, after_second) = rest.split_once(' ').unwrap_or((rest, ""));
        let is_task =
            |name: &str, by_runner: bool| fits_any(USUAL_TASKS, name) || by_runner && names::of_task(name).is_some();
        let is_package = self.pnpm || first == "." || first.contains('/');
        let pnpm_task = |end: char| is_package && second.strip_suffix(end).is_some_and(|name| is_task(name, self.pnpm));
        let turbo_task = first.strip_suffix(':').and_then(|label| label.split_once(':'));
        let is_replica = first.rsplit_once(['-', '_']).is_some_and(|(_, number)| is_number(number));
        match () {
            // `web:test: …`
            () if turbo_task.is_some_and(|(_, name)| is_task(name, self.turbo)) => rest,
            // `apps/web test: …`, and the header `apps/web test$ vitest`
            () if pnpm_task(':') => after_second,
            () if pnpm_task('$') => &rest[second.len() - 1..],
            // `web-1  | …`
            () if second == "|" && (is_replica || self.compose && !is_number(first)) => after_second,
            // BuildKit's `#8 1.25 …`
            () if first.strip_prefix('#').is_some_and(is_number) && is_number(second) => after_second,
            // `[test] …`
            () if first.ends_with(']') && self.tag(first).is_some() => rest,
            () => line,
        }
    }

    /// The `name` of a line that starts with `[name] `.
    pub fn tag<'a>(&self, line: &'a str) -> Option<&'a str> {
        Some(line.strip_prefix('[')?.split_once(']')?.0).filter(|tag| self.is_tag(tag))
    }

    fn is_tag(&self, tag: &str) -> bool {
        let is_name = tag.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ":-_./@".contains(c));
        is_number(tag) || is_name && !listed(RUNNERS_OWN_TAGS, tag) && (self.tags || fits_any(USUAL_TASKS, tag))
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}
