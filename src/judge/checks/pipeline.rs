//! Follows a command's output through pipes and files, to learn how much of it was recorded.

use regex::bytes::RegexBuilder;

use super::commands::{given, is_harmless};
use super::recorded::RecordedOutput;
use crate::shell::{Args, Command, Input, Output, Script, Word};
use crate::words::fits_any;

const TRANSPARENT: &str = "cat tee less more column ts nl expand fold ansi2txt strip-ansi xcpretty xcbeautify out-string \
    out-host tee-object get-content type";
const GREPS: &str = "grep egrep fgrep rg findstr select-string";
const GREP_VALUED: &str = "-e --regexp -A -B -C -m --max-count -f --color";
/// The size up to which a `grep` pattern is compiled.
const PATTERN_LIMIT: usize = 1 << 18;

/// What the filters between a command and the record let through.
#[derive(Debug, Clone, Default)]
pub struct Filters {
    /// The command that finally prints it.
    pub shown_by: usize,
    /// Only so many lines from the start. It is 0 where the lines shown cannot be counted against it.
    pub head: Option<usize>,
    pub tail: Option<usize>,
    pub greps: Vec<usize>,
    /// Lines were dropped or reordered in a way that we do not follow.
    pub lossy: bool,
    /// Lines may have been changed, or be left from an earlier run.
    pub rewritten: bool,
    pub through_file: bool,
}

/// The filters on what `writer` sends to `output`, or `None` if nothing of it was shown.
pub fn follow(script: &Script, writer: usize, output: &Output) -> Option<Filters> {
    let mut filters = Filters { shown_by: writer, ..Filters::default() };
    let mut output = output;
    loop {
        let at = filters.shown_by;
        let next = match output {
            Output::Shown => return Some(filters),
            Output::Pipe(next) => Some(*next).filter(|next| *next > at)?,
            Output::File { target, append } => {
                filters.rewritten |= append;
                filters.through_file = true;
                reader_of(script, at, target)?
            }
            Output::Hidden if script.commands[at].program == "tee" => {
                filters.through_file = true;
                reader_of(script, at, script.commands[at].args.last()?)?
            }
            Output::Hidden => {
                // As in `out=$(pytest); echo "$out"`. Which of its streams were captured is not known.
                let repeats = |it: &Command| {
                    fits_any("echo printf", &it.program) && it.args.iter().any(|word| word.fed_by == Some(at))
                };
                filters.shown_by = (at + 1..script.commands.len()).find(|next| repeats(&script.commands[*next]))?;
                filters.lossy = true;
                output = &script.commands[filters.shown_by].stdout;
                continue;
            }
        };
        let filter = script.commands.get(next)?;
        filters.pass(filter, next)?;
        output = &filter.stdout;
    }
}

/// The command that shows the most useful part of a file, before anything else writes to it.
fn reader_of(script: &Script, writer: usize, file: &Word) -> Option<usize> {
    let overwrites = |command: &Command| matches!(&command.stdout, Output::File { target, append: false } if target.text == file.text);
    let later = script.commands.iter().enumerate().skip(writer + 1);
    // A group or task hands its redirection to each of its commands.
    let later = later
        .skip_while(|(_, command)| overwrites(command) && (command.parent.is_some() || is_harmless(command)))
        .take_while(|(_, command)| !overwrites(command));
    let readers = later.filter(|(_, command)| files_shown(command).iter().any(|word| word.text == file.text));
    readers.min_by_key(|(_, command)| !fits_any("cat tail", &command.program)).map(|(index, _)| index)
}

/// The files whose lines a command prints.
pub fn files_shown(command: &Command) -> Vec<&Word> {
    let program = command.program.as_str();
    let takes_script = fits_any(GREPS, program) || fits_any("sed awk", program);
    if !takes_script && !fits_any("cat tail head less more get-content type", program) {
        return Vec::new();
    }
    let args = command.options(if takes_script { GREP_VALUED } else { "-n -c -tail" });
    let mut files: Vec<&Word> =
        args.operands.iter().copied().skip(usize::from(takes_script && !args.has("-e --regexp"))).collect();
    if let Input::File(file) = &command.stdin {
        files.push(file);
    }
    files
}

/// The text whose lines a `grep -c` counts and shows.
pub fn counted_pattern(command: &Command) -> Option<&str> {
    let args = command.options(GREP_VALUED);
    let counts = fits_any(GREPS, &command.program) && args.has("-c --count") && !args.has("-v --invert-match -i");
    args.operand(0).filter(|_| counts && command.stdout == Output::Shown).map(|pattern| pattern.trim_start_matches('^'))
}

impl Filters {
    /// Adds one filter. Gives `None` if it shows no lines.
    fn pass(&mut self, filter: &Command, index: usize) -> Option<()> {
        self.shown_by = index;
        let program = filter.program.as_str();
        let has = |list| given(list, &filter.args).is_some();
        let strips_colours = fits_any("sed perl", program) && has(r"*\[[0-9;]* *\x1b* *\x1B* *\033*");
        if fits_any(TRANSPARENT, program) && !has("-Tail -tail") || strips_colours || program == "tr" && has(r"\r") {
            return Some(());
        }
        (self.head, self.tail) = (self.head.and(Some(0)), self.tail.and(Some(0)));
        match program {
            "tail" | "get-content" => self.tail = self.tail.or(Some(line_limit(filter))),
            "head" => self.head = self.head.or(Some(line_limit(filter))),
            "select-object" | "select" if has("-Last -last") => self.tail = self.tail.or(Some(line_limit(filter))),
            "select-object" | "select" => self.head = self.head.or(Some(line_limit(filter))),
            _ if fits_any(GREPS, program) => {
                let args = filter.options(GREP_VALUED);
                if args.has("-c -q -l --count --quiet") {
                    return None;
                }
                self.head = self.head.or(args.has("-m --max-count").then_some(0));
                self.rewritten |= args.has("-o --only-matching");
                self.greps.push(index);
            }
            "sort" | "uniq" | "tac" => self.lossy = true,
            "sed" | "awk" if !has("*s/* *s|* *$1* *$2* *$3* *$NF* *print*\"*") => self.lossy = true,
            // The right edge of a long line holds nothing that we read.
            "cut" if has("-c1-*00 -c-*00 -c1-1*0 -c1-2*0") => {}
            "wc" | "out-null" | "measure-object" => return None,
            _ => self.rewritten = true,
        }
        Some(())
    }

    pub fn is_open(&self) -> bool {
        self.head.is_none() && self.tail.is_none() && self.keeps_lines()
    }

    /// Whether no `head` cut off the end.
    pub fn reaches_end(&self, recorded: &RecordedOutput) -> bool {
        self.head.is_none_or(|limit| self.lines_shown(recorded) < limit)
    }

    /// Whether neither a `tail` nor the record cut off the start.
    pub fn reaches_start(&self, recorded: &RecordedOutput) -> bool {
        self.tail.is_none_or(|limit| self.lines_shown(recorded) < limit) && !recorded.cut
    }

    /// Whether every line came through.
    pub fn shows_all(&self, recorded: &RecordedOutput) -> bool {
        self.keeps_lines() && self.reaches_start(recorded) && self.reaches_end(recorded)
    }

    /// At most how many lines came through. A blank one at either edge may have been trimmed from the record.
    fn lines_shown(&self, recorded: &RecordedOutput) -> usize {
        recorded.window(self.shown_by).len() + 1
    }

    /// Whether, between its head and tail, every line came through as it was.
    pub fn keeps_lines(&self) -> bool {
        self.greps.is_empty() && !self.lossy && !self.rewritten
    }

    /// Whether such a line would have come through every `grep`.
    pub fn would_show(&self, script: &Script, line: &str) -> bool {
        !self.lossy && self.greps.iter().all(|grep| grep_shows(&script.commands[*grep], line) == Some(true))
    }
}

/// The number of lines that `head` or `tail` keeps; 0 if it counts otherwise.
fn line_limit(filter: &Command) -> usize {
    let words = || filter.args.iter().map(|word| word.text.as_str());
    if words().any(|word| fits_any("-c* --bytes* +* -n+*", word)) {
        return 0;
    }
    let number = |word: &str| word.trim_start_matches("--lines=").trim_start_matches(['-', 'n']).parse().ok();
    words().find_map(number).unwrap_or(10)
}

fn grep_shows(grep: &Command, line: &str) -> Option<bool> {
    let args = Args::parse(&grep.args, GREP_VALUED);
    let mut patterns: Vec<&str> = args.values("-e --regexp").collect();
    if patterns.is_empty() {
        patterns.push(args.operand(0)?);
    }
    let is_basic = grep.program == "grep" && !args.has("-E -P --extended-regexp");
    let translate = |pattern: &str| match () {
        () if grep.program == "fgrep" || args.has("-F") => regex::escape(pattern),
        () if is_basic => pattern
            .split(r"\|")
            .map(|branch| branch.replace('|', r"\|").replace('(', r"\(").replace(')', r"\)"))
            .collect::<Vec<_>>()
            .join("|"),
        () => pattern.to_owned(),
    };
    let pattern = patterns.into_iter().map(translate).collect::<Vec<_>>().join("|");
    let regex = RegexBuilder::new(&pattern)
        .unicode(false)
        .case_insensitive(args.has("-i"))
        .size_limit(PATTERN_LIMIT)
        .build()
        .ok()?;
    Some(regex.is_match(line.as_bytes()) != args.has("-v --invert-match"))
}
