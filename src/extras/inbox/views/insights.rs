//! Insights: charts of the sessions in a range of dates.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use anyhow::{Context, Result, ensure};
use askama::Template;
use jiff::{ToSpan, ZonedDateTime, civil::Date, tz::TimeZone};
use serde::Deserialize;

use super::{Frame, link};
use crate::{
    agents::usage::Usage,
    extras::inbox::{
        Inbox,
        reply::{Routes, Shown, explain, html},
        repo_cache::RepoCache,
    },
    model::Level,
    review::{CardSummary, index::Index, query::quoted},
    text,
};

const MAX_COLUMNS: usize = 60;
const MAX_BARS: usize = 8;
const PRESETS: [(i32, &str); 4] = [(7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "Year")];

pub fn routes() -> Routes {
    Routes::new().route("/insights", html(page))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    from: String,
    to: String,
    repo: String,
}

/// A run of days.
#[derive(Default)]
struct Period {
    label: String,
    /// The number of sessions at each level, from the lowest.
    sessions: [usize; 4],
    /// Those that models wrote.
    tokens: usize,
}

/// A column chart, in hundredths of its height.
struct Columns {
    top: usize,
    columns: Vec<Column>,
}

struct Column {
    title: String,
    /// Each block's class, top and height.
    blocks: Vec<(&'static str, f32, f32)>,
}

impl Columns {
    fn new(periods: &[Period], noun: &str, parts: impl Fn(&Period) -> Vec<(&'static str, usize)>) -> Self {
        let total = |period: &Period| parts(period).iter().map(|part| part.1).sum::<usize>();
        let top = periods.iter().map(total).max().unwrap_or(0).max(1);
        let column = |period: &Period| {
            let blocks = parts(period).into_iter().filter(|part| part.1 > 0).scan(100.0, |y, (class, value)| {
                let height = 100.0 * value as f32 / top as f32;
                *y -= height;
                Some((class, *y, height))
            });
            Column {
                title: format!("{}: {}", period.label, text::count(total(period), noun)),
                blocks: blocks.collect(),
            }
        };
        Self { top, columns: periods.iter().map(column).collect() }
    }
}

struct Bar {
    label: String,
    link: String,
    percent: usize,
    figure: String,
}

/// The most frequent of some names, each with the label and link that `describe` gives it.
fn commonest<'a>(
    names: impl Iterator<Item = (&'a str, &'a str)>,
    describe: impl Fn(&str, &str) -> (String, String),
) -> Vec<Bar> {
    let mut counts: HashMap<_, usize> = HashMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(name, count)| (Reverse(count), name));
    let bar = |&((place, name), count): &((&str, &str), usize)| {
        let (label, link) = describe(place, name);
        Bar { label, link, percent: (100 * count).div_ceil(counts[0].1), figure: count.to_string() }
    };
    counts.iter().take(MAX_BARS).map(bar).collect()
}

/// The sessions to count, each with its repository. One that is in several clones counts once, and the demo's count only
/// when its repository is chosen.
fn counted<'a>(
    inbox: &Inbox,
    indexes: &'a [(Arc<RepoCache>, Arc<Index>)],
    chosen: Option<&RepoCache>,
) -> Vec<(&'a RepoCache, &'a CardSummary)> {
    let counts = |repository: &RepoCache| chosen.map_or(!repository.is_demo(&inbox.home), |it| it.id == repository.id);
    let mut rows = Vec::new();
    for (repository, index) in indexes.iter().filter(|(repository, _)| counts(repository)) {
        rows.extend(index.rows().map(|row| (&**repository, row)));
    }
    rows.sort_by_key(|(_, row)| (&row.session, row.head, Reverse(row.updated)));
    rows.dedup_by_key(|(_, row)| (&row.session, row.head));
    rows
}

/// The share of claims that were verified, in percent.
fn verified<'a>(rows: impl Iterator<Item = &'a CardSummary>) -> Option<(usize, usize)> {
    let (verified, made) = rows.fold((0, 0), |sum, row| (sum.0 + row.claims.0, sum.1 + row.claims.1));
    Some(((100 * verified).checked_div(made)?, made))
}

fn short(number: &usize) -> String {
    text::rounded(*number as u64)
}

#[derive(Template)]
#[template(path = "inbox/insights.html")]
struct Page<'a> {
    frame: Frame,
    fault: Option<String>,
    from: Date,
    to: Date,
    repo: &'a str,
    repositories: Vec<(&'a str, &'a str)>,
    /// Each with its address, and whether it is what is shown.
    presets: Vec<(&'static str, String, bool)>,
    sessions: usize,
    risky: usize,
    verified: Option<(usize, usize)>,
    /// Of the sessions whose agents report any, and how many those are.
    usage: Usage,
    reporting: usize,
    over_time: Columns,
    volume: Columns,
    agents: Vec<Bar>,
    rules: Vec<Bar>,
    files: Vec<Bar>,
}

impl Page<'_> {
    fn written(&self) -> String {
        text::rounded(self.usage.total().output)
    }
}

fn dates(asked: &Params, today: Date) -> Result<(Date, Date)> {
    let read =
        |date: &str| date.parse::<Date>().ok().with_context(|| format!("`{date}` is not a date such as {today}"));
    let to = if asked.to.is_empty() { today } else { read(&asked.to)? };
    let from = if asked.from.is_empty() { to.saturating_sub(29.days()) } else { read(&asked.from)? };
    ensure!(from <= to, "the range ends before it starts");
    Ok((from, to))
}

fn page(inbox: &Inbox, asked: Params) -> Result<String> {
    let (frame, indexes, today, zone) =
        (Frame::new(inbox, "insights"), inbox.indexes(), ZonedDateTime::now().date(), TimeZone::system());
    let range = dates(&asked, today);
    let fault = range.as_ref().err().map(explain);
    let (from, to) = range.or_else(|_| dates(&Params::default(), today))?;
    let days = |date: Date| usize::try_from((date - from).get_days()).unwrap_or(0);
    let step = (days(to) + 1).div_ceil(MAX_COLUMNS);
    let period = |start: Date| {
        let end = start.saturating_add((step as i64 - 1).days()).min(to);
        let label = if end == start { start.to_string() } else { format!("{start} to {end}") };
        Period { label, ..Period::default() }
    };
    let mut periods: Vec<Period> =
        from.series((step as i64).days()).take_while(|start| *start <= to).map(period).collect();

    let mut rows: Vec<(&str, &CardSummary)> = Vec::new();
    let (mut usage, mut reporting) = (Usage::default(), 0);
    let chosen = indexes.iter().map(|(repository, _)| &**repository).find(|repository| repository.id == asked.repo);
    for (repository, row) in counted(inbox, &indexes, chosen) {
        let day = zone.to_datetime(row.updated).date();
        if (from..=to).contains(&day) {
            let period = &mut periods[days(day) / step];
            period.sessions[row.level as usize] += 1;
            if let Some(reported) = Usage::of(&repository.location, &row.session) {
                period.tokens = period.tokens.saturating_add(reported.total().output as usize);
                usage.add_all(&reported);
                reporting += 1;
            }
            rows.push((&repository.name, row));
        }
    }
    let found_by = |place: Option<&str>, term: String| {
        let place = place.or(chosen.map(|chosen| &*chosen.name)).map(|name| format!(" repo:{}", quoted(name)));
        link("inbox", [("tab", "all"), ("q", &format!("{term}{} since:{from} until:{to}", place.unwrap_or_default()))])
    };
    rows.sort_by_key(|(_, row)| &row.agent);
    let agents = rows.chunk_by(|a, b| a.1.agent == b.1.agent).filter_map(|rows| {
        let (agent, (percent, made)) = (&rows[0].1.agent, verified(rows.iter().map(|row| row.1))?);
        let figure = format!("{percent}% of {}", short(&made));
        Some(Bar { label: agent.clone(), link: found_by(None, format!("agent:{}", quoted(agent))), percent, figure })
    });
    let rules = rows
        .iter()
        .flat_map(|(_, row)| row.rules.iter().collect::<std::collections::BTreeSet<_>>())
        .map(|rule| ("", rule.as_str()));
    let files = rows.iter().flat_map(|(place, row)| row.paths.iter().map(move |path| (*place, path.as_str())));
    let several = indexes.len() > 1 && asked.repo.is_empty();
    let file = |place: &str, path: &str| {
        (if several { format!("{place}/{path}") } else { path.to_owned() }, found_by(Some(place), quoted(path)))
    };
    let preset = |(length, title): (i32, &'static str)| {
        let start = today.saturating_sub((length - 1).days());
        (title, link("insights", [("from", &*start.to_string()), ("repo", &asked.repo)]), (from, to) == (start, today))
    };
    let page = Page {
        frame,
        fault,
        from,
        to,
        repo: &asked.repo,
        repositories: indexes.iter().map(|(repository, _)| (&*repository.id, &*repository.name)).collect(),
        presets: PRESETS.map(preset).into(),
        sessions: rows.len(),
        risky: rows.iter().filter(|(_, row)| row.level >= Level::High).count(),
        verified: verified(rows.iter().map(|row| row.1)),
        usage,
        reporting,
        over_time: Columns::new(&periods, "session", |period| {
            Level::ALL.iter().map(|level| level.as_str()).zip(period.sessions).collect()
        }),
        volume: Columns::new(&periods, "token", |period| vec![("accent", period.tokens)]),
        agents: agents.collect(),
        rules: commonest(rules, |_, rule| (rule.to_owned(), found_by(None, format!("rule:{rule}")))),
        files: commonest(files, file),
    };
    Ok(page.render()?)
}
