//! The gate's decision, as tables over plain data. No repository and no process is involved.

use std::{collections::HashMap, sync::LazyLock};

use git_foreman::{
    gate::{
        Refusal, Ruling,
        decide::{self, Facts},
        level_under,
        link::{Contents, Match},
        range::Range,
        range_approval::RangeApprovals,
        select::{Search, Selector},
    },
    judge::Blobs,
    lines,
    model::{
        Assessment, Change, FileChange, FileKind, Finding,
        Level::{self, Critical, High, Low, Medium},
        Observed, Oid,
        ReviewState::{self, Approved, Flagged, Pending},
        Rule, Segment, Version,
    },
    passages,
    repo::history::{Commit, Credits},
    review::{Card, CardSummary, Footprint, SessionRecords},
    store::{
        config::{Policy, Rules},
        keys::Trust,
        team::{ROSTER, Team},
    },
    text,
};

const FILE: &str = "src/bill.py";
const BEFORE: &str = "import math\n\ndef total(items):\n    return 0\n\ndef tax(amount):\n    return amount\n";
const WRITTEN: &str = "import math\n\ndef total(items):\n    prices = [item.price for item in items]\n    \
    discount = best_discount(prices, current_campaigns)\n    return sum(prices) - discount\n\ndef tax(amount):\n    return amount\n";

/// What a commit makes of the file that the session changed from `BEFORE` to `WRITTEN`.
#[derive(Clone, Copy, Debug)]
enum Committed {
    TheWork,
    TheWorkAndMore,
    TheWorkAltered,
    AnotherEditThere,
    AnEditElsewhere,
    ASecret,
}
use Committed::*;

static CONTENTS: LazyLock<[String; 6]> = LazyLock::new(|| {
    [
        WRITTEN.to_owned(),
        format!("{WRITTEN}\nRATE = 7\n"),
        WRITTEN.replace("- discount", "+ discount"),
        BEFORE.replace("return 0", "return None"),
        format!("{BEFORE}\nRATE = 7\n"),
        format!("{BEFORE}\nTOKEN = \"{}_{}\"\n", "ghp", "x7Kq92LmZp4Rt8VbN3cW6yHd1FgJ5sAe0UoI"),
    ]
});

struct Store;

impl Blobs for Store {
    fn read(&self, wanted: Oid) -> Option<Vec<u8>> {
        CONTENTS.iter().map(String::as_str).chain([BEFORE]).find(|content| id(content) == wanted).map(Vec::from)
    }

    fn is_lost(&self, id: Oid) -> bool {
        self.read(id).is_none()
    }
}

fn id(content: &str) -> Oid {
    text::digest(content.as_bytes()).parse().unwrap()
}

fn version(content: &str) -> Option<Version> {
    Some(Version { id: id(content), kind: FileKind::Plain })
}

/// One commit, `tip`, on top of `base`.
fn range(branch: &str, committed: Committed) -> Range {
    let change =
        Change { path: FILE.to_owned(), before: version(BEFORE), after: version(&CONTENTS[committed as usize]) };
    let commits = vec![Commit::new(id("tip"), vec![id("base")], vec![change])];
    Range { commits, branches: vec![branch.to_owned()], ..Range::empty(id("tip")) }
}

fn segment(old: &str, new: &str) -> Segment {
    let differences = lines::differences(&lines::split(old.as_bytes()), &lines::split(new.as_bytes()));
    Segment {
        hunks: passages::hunks(FILE, old.as_bytes(), new.as_bytes(), &differences),
        lines: (old.lines().count(), new.lines().count()),
        before: version(old),
        after: version(new),
        via: Vec::new(),
        at: Default::default(),
    }
}

/// A trusted session that began at `base` on the branch `work`, and changed `FILE`.
fn session(level: Level, review: ReviewState) -> Card {
    let segment = segment(BEFORE, WRITTEN);
    let assessment = Assessment {
        session: "s1".to_owned(),
        branches: vec!["work".to_owned()],
        head: Some(id("base")),
        files: vec![FileChange { path: FILE.to_owned(), segments: vec![segment], ..FileChange::default() }],
        findings: vec![Finding::new(Rule::MassRewrite, level, String::new(), &[])],
        ..Assessment::default()
    };
    let records = SessionRecords::read(id("s1"), b"", &Trust::default(), |_| true);
    Card { review, ..Card::with_assessment(assessment, &records, &Rules::default()) }
}

fn risky() -> Card {
    session(High, Pending)
}

fn facts(level: Level) -> Facts {
    Facts::new(level, Rules::default())
}

fn judge(range: &Range, cards: &[Card], facts: &Facts) -> Ruling {
    decide::on_range(range, cards, facts, &Contents::new(&Store)).unwrap()
}

/// "passes", or the reasons for refusing.
fn outcome(range: &Range, cards: &[Card], facts: &Facts) -> String {
    let reason = |refusal: &Refusal| match refusal {
        Refusal::Flagged { .. } => "flagged",
        Refusal::Unapproved { .. } => "unapproved",
        Refusal::Altered { .. } => "altered",
        Refusal::Unaccounted { finding, .. } => finding.rule.as_str(),
    };
    let reasons: Vec<&str> = judge(range, cards, facts).refusals.iter().map(reason).collect();
    if reasons.is_empty() { "passes".to_owned() } else { reasons.join(", ") }
}

#[test]
fn work_ships_unless_it_is_flagged_or_unapproved_at_the_gates_level() {
    for (gate, level, review, expected) in [
        (High, Low, Pending, "passes"),
        (High, Medium, Pending, "passes"),
        (High, High, Pending, "unapproved"),
        (High, Critical, Pending, "unapproved"),
        (High, Critical, Approved, "passes"),
        (Medium, Medium, Pending, "unapproved"),
        (Critical, High, Pending, "passes"),
        (Critical, Low, Flagged, "flagged"),
    ] {
        let found = outcome(&range("work", TheWork), &[session(level, review)], &facts(gate));
        assert_eq!(found, expected, "{level} and {review}, gate at {gate}");
    }
}

#[test]
fn the_user_may_tighten_the_policys_level_but_not_loosen_it() {
    for (policy, asked, expected) in [
        ("{}", None, High),
        ("{}", Some(Critical), Critical),
        (r#"{"level": "medium"}"#, None, Medium),
        (r#"{"level": "medium"}"#, Some(Critical), Medium),
        (r#"{"level": "medium"}"#, Some(Low), Low),
    ] {
        let team = Team { roster: None, policy: Some(Policy::parse(policy).unwrap()) };
        assert_eq!(level_under(&team, asked), expected, "{policy} and {asked:?}");
    }
}

#[test]
fn a_gap_in_recording_refuses_at_any_level_until_it_is_approved() {
    for (review, expected) in [(Pending, "unapproved"), (Approved, "passes")] {
        let card = Card { findings: vec![Finding::gap(String::new())], ..session(High, review) };
        assert_eq!(outcome(&range("work", TheWork), &[card], &facts(Critical)), expected);
    }
}

#[test]
fn imported_history_refuses_only_once_it_is_flagged() {
    for (review, expected) in [(Pending, "passes"), (Flagged, "flagged")] {
        let mut card = session(Critical, review);
        card.assessment.observed = Observed::Backfill;
        assert_eq!(outcome(&range("work", TheWork), &[card], &facts(High)), expected);
    }
}

#[test]
fn content_links_a_session_on_any_branch_and_a_shared_place_only_on_its_own() {
    for (branch, committed, expected) in [
        ("work", TheWork, Some(Match::Exact)),
        ("other", TheWork, Some(Match::Exact)),
        ("other", TheWorkAndMore, Some(Match::Partial)),
        ("other", TheWorkAltered, Some(Match::Partial)),
        ("work", AnotherEditThere, Some(Match::Partial)),
        ("other", AnotherEditThere, None),
        ("work", AnEditElsewhere, None),
    ] {
        let ruling = judge(&range(branch, committed), &[risky()], &facts(High));
        assert_eq!(ruling.sessions.first().and_then(|judged| judged.found), expected, "{committed:?} on {branch}");
        assert_eq!(ruling.passes(), expected.is_none(), "{committed:?} on {branch}");
    }
}

#[test]
fn a_restored_edit_counts_only_if_it_is_committed_all_the_same() {
    for (committed, expected) in [(AnotherEditThere, "passes"), (TheWork, "unapproved")] {
        let mut card = risky();
        card.assessment.files[0].restored = true;
        assert_eq!(outcome(&range("work", committed), &[card], &facts(High)), expected);
    }
}

#[test]
fn a_commit_from_before_the_session_is_not_its_work() {
    let mut card = risky();
    card.assessment.head = Some(id("tip"));
    assert_eq!(outcome(&range("work", TheWork), &[card], &facts(High)), "passes");
}

#[test]
fn a_session_that_changed_no_file_counts_for_its_branch_or_with_its_pack() {
    for (branch, packed, expected) in
        [("work", false, "unapproved"), ("other", false, "passes"), ("other", true, "unapproved")]
    {
        let (mut card, mut facts) = (risky(), facts(High));
        card.assessment.files.clear();
        facts.added_sessions.extend(packed.then(|| "s1".to_owned()));
        assert_eq!(outcome(&range(branch, AnEditElsewhere), &[card], &facts), expected, "{branch}, packed: {packed}");
    }
}

#[test]
fn a_file_with_unrecorded_contents_counts_in_every_newer_commit_that_changes_it() {
    for (is_older, expected) in [(false, "unapproved"), (true, "passes")] {
        let (mut card, mut facts) = (risky(), facts(High));
        card.assessment.files[0].segments.clear();
        card.assessment.head = Some(id("later"));
        facts.ancestry.extend(is_older.then(|| (id("tip"), id("later"))));
        assert_eq!(outcome(&range("other", AnEditElsewhere), &[card], &facts), expected);
    }
}

#[test]
fn a_needed_approval_guards_the_lines_that_the_session_wrote() {
    for (level, committed, expected) in [
        (High, TheWork, "passes"),
        (High, TheWorkAndMore, "passes"),
        (High, TheWorkAltered, "altered"),
        (Medium, TheWorkAltered, "passes"),
    ] {
        let found = outcome(&range("work", committed), &[session(level, Approved)], &facts(High));
        assert_eq!(found, expected, "{level}, {committed:?}");
    }
}

/// A session that changed `FILE` from one text to another, at some second of the clock.
fn edit(name: &str, old: &str, new: &str, second: i64, review: ReviewState) -> Card {
    let mut card = session(High, review);
    card.assessment.session = name.to_owned();
    card.assessment.files[0].segments[0] =
        Segment { at: jiff::Timestamp::from_second(second).unwrap(), ..segment(old, new) };
    card
}

#[test]
fn a_clock_that_went_back_changes_no_answer() {
    let (with_more, altered) = (&CONTENTS[TheWorkAndMore as usize], &CONTENTS[TheWorkAltered as usize]);
    for second in [1, 3] {
        let approved = || edit("s1", BEFORE, WRITTEN, 2, Approved);
        let outcome = |committed, cards: &[Card]| outcome(&range("work", committed), cards, &facts(High));
        let rework = edit("s2", with_more, altered, second, Approved);
        assert_eq!(outcome(TheWorkAltered, &[approved(), rework]), "passes", "reworked at {second}");
        let shipped = edit("s0", with_more, BEFORE, second, Approved);
        assert_eq!(outcome(TheWorkAltered, &[approved(), shipped]), "altered", "shipped at {second}");
        let redo = edit("s2", BEFORE, &CONTENTS[AnotherEditThere as usize], second, Approved);
        assert_eq!(
            outcome(AnotherEditThere, &[edit("s1", BEFORE, WRITTEN, 2, Flagged), redo]),
            "passes",
            "redone at {second}"
        );
    }
}

#[test]
fn a_secret_outside_any_session_refuses_unless_the_rules_pass_over_it() {
    for (rules, expected) in [
        (Rules::default(), "secret_in_code"),
        (Rules { ignore: vec!["src/".to_owned()], ..Rules::default() }, "passes"),
        (Rules { disable_rules: vec![Rule::SecretInCode], ..Rules::default() }, "passes"),
    ] {
        assert_eq!(outcome(&range("work", ASecret), &[], &Facts::new(Critical, rules)), expected);
    }
}

#[test]
fn a_commit_that_cannot_be_read_is_an_error_and_never_a_pass() {
    let mut range = range("work", TheWork);
    range.commits[0].changes[0].after = version("not fetched");
    let error = decide::on_range(&range, &[], &facts(High), &Contents::new(&Store)).err().unwrap();
    assert!(error.to_string().contains("is not in this clone"), "{error}");
}

#[test]
fn an_agents_commit_needs_a_trusted_record() {
    for (gate, trusted, expected) in [
        (High, None, "unrecorded_session"),
        (High, Some(false), "unrecorded_session"),
        (High, Some(true), "passes"),
        (Critical, None, "passes"),
    ] {
        let facts = Facts { agent_commits: [(id("tip"), "Claude Code".to_owned())].into(), ..facts(gate) };
        let cards = Vec::from_iter(trusted.map(|trusted| Card { trusted, ..session(Low, Pending) }));
        assert_eq!(outcome(&range("work", TheWork), &cards, &facts), expected, "{gate}, trusted: {trusted:?}");
    }
}

#[test]
fn who_may_approve_a_finding_in_a_commit_by_ann() {
    for (path, members, second_reviewer, approver, lifted) in [
        (FILE, "", false, None, true),
        (FILE, "ann bob", false, Some("ann"), true),
        (FILE, "ann bob", true, Some("ann"), false),
        (FILE, "ann bob", true, Some("bob"), true),
        (FILE, "ann bob", true, None, false),
        (FILE, "ann", true, Some("ann"), false),
        (ROSTER, "ann bob", false, None, false),
        (ROSTER, "ann bob", true, Some("ann"), false),
        (ROSTER, "ann", true, Some("ann"), true),
    ] {
        let finding = |identity| Finding::new(Rule::SensitivePath, High, String::new(), &[identity]).at(path, None);
        let facts =
            Facts { team_findings: vec![(id("tip"), finding("seen")), (id("tip"), finding("new"))], ..facts(High) };
        let (range, ann) = (range("work", AnEditElsewhere), || "Ann <ann>".to_owned());
        let approvals = RangeApprovals {
            given: vec![(approver.map(str::to_owned), vec![finding("seen").key])],
            members: members.split_whitespace().map(str::to_owned).collect(),
            second_reviewer,
            credits: [(id("tip"), Credits { author: ann(), committer: ann(), co_authors: Vec::new() })].into(),
        };
        let mut refusals = judge(&range, &[], &facts).refusals;
        let keys = approvals.lift(&mut refusals, &range);
        let case = format!("{path} by {approver:?} of [{members}], second reviewer: {second_reviewer}");
        assert_eq!(keys, Vec::from_iter(lifted.then(|| finding("seen").key)), "{case}");
        assert_eq!(refusals.len(), 2 - keys.len(), "{case}");
    }
}

#[test]
fn which_sessions_are_read_for_a_range() {
    for (level, path, packed, committed, search, expected) in [
        (Low, FILE, false, AnEditElsewhere, Search::Likely, "read"),
        (Low, FILE, true, AnEditElsewhere, Search::Likely, "left out"),
        (Low, FILE, true, AnEditElsewhere, Search::All, "read"),
        (Low, FILE, true, TheWork, Search::Likely, "read"),
        (High, FILE, true, AnEditElsewhere, Search::Likely, "read"),
        (High, "src/other.py", false, TheWork, Search::Likely, "read"),
        (Critical, "src/other.py", false, TheWork, Search::All, "left out"),
        (Critical, "old/bill.py", false, TheWork, Search::Likely, "read if its file is gone"),
        (Low, "old/bill.py", false, TheWork, Search::All, "left out"),
    ] {
        let review = if level == Critical { Approved } else { Pending };
        let (mut card, range, none) = (session(level, review), range("work", committed), Default::default());
        (card.assessment.files[0].path, card.assessment.head) = (path.to_owned(), Some(id("long ago")));
        let (row, footprint) = (CardSummary::new(&card), Footprint::of(&card.assessment));
        let packs = HashMap::from_iter(packed.then_some(("s1", &footprint)));
        let selection = Selector::new(&range, High, &none).select([&row].into_iter(), &packs, search);
        let found = match (selection.sessions.contains("s1"), selection.if_missing == [("s1", path)]) {
            (true, _) => "read",
            (false, true) => "read if its file is gone",
            (false, false) => "left out",
        };
        assert_eq!(found, expected, "{level}, {path}, packed: {packed}, {committed:?}");
    }
}
