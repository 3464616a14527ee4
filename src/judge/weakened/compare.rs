//! Compares each test with what it became, and reports those that were lost or weakened.

use std::collections::{HashMap, HashSet};

use super::context::{Context, ROW, TABLE};
use super::pairing::pair;
use super::{Changed, Weakening, mocks, quote, vagueness};
use crate::judge::syntax::assertions::{self, Statement, Strength};
use crate::judge::syntax::pattern::Pattern;
use crate::judge::syntax::suite::{Suite, Test, TestInFile, may_hold_tests};
use crate::paths;
use crate::words::{fits_any, listed};

/// After this many findings, a lost test is called deleted without looking for a disabled copy of it.
const MAX_SEARCHES: usize = 100;
/// A test that gains this many statements was reworked, and an assertion that it loses may have become needless.
const REWORK: usize = 3;
/// The names by which runners find test files, in languages where a name decides that.
const COLLECTED: &str = "test*.py *_test.py *_tests.py *_spec.rb *_test.rb test_*.rb *_test.exs";

static CHECKING_NAME: Pattern =
    Pattern::new(r"(?i)^_*(?:assert|check|verify|expect|ensure|validate|should|must|compare|run_?(?:test|case))");

/// The files that hold tests on either side, before and after the change.
pub(super) fn suites<'a>(changes: &[Changed<'a>]) -> (Vec<Suite<'a>>, Vec<Suite<'a>>) {
    let holds_tests = |change: &&Changed| {
        [change.before, change.after].iter().flatten().any(|text| may_hold_tests(change.path, text))
    };
    let test_code: HashSet<&str> = changes.iter().filter(holds_tests).map(|change| change.path).collect();
    let of_tests = || changes.iter().filter(|change| test_code.contains(change.path));
    let before = of_tests().filter_map(|change| Suite::of(change.path, change.before)).collect();
    (before, of_tests().filter_map(|change| Suite::of(change.path, change.after)).collect())
}

pub(super) fn tests(changes: &[Changed]) -> Vec<Weakening> {
    let (before, after) = suites(changes);
    let context = Context::new(changes, &before, &after);
    let by_path: HashMap<&str, &Suite> = after.iter().map(|suite| (suite.path, suite)).collect();
    let (old, new) = (all_tests(&before), all_tests(&after));
    let successors = pair(&old, &new);
    let mut found = mocks::mocked_away(changes, &before, &after);
    let kept: HashSet<usize> = successors.iter().flatten().copied().collect();
    found.extend((0..new.len()).filter(|at| !kept.contains(at)).filter_map(|at| unable_to_fail(new[at])));
    for (&old, successor) in old.iter().zip(successors) {
        match successor {
            Some(at) if is_put_out_of_sight(changes, old, new[at]) => {
                let detail = format!("moved {} to a file that test runners do not collect", quote(old.test.name));
                found.push(
                    Weakening::new(new[at].suite.path, Some(new[at].test.line), detail).of_test(old.test.name, false),
                );
            }
            Some(at) => found.extend(weakening(&context, old, new[at])),
            None if old.test.never_ran || context.excuses_loss(old) => {}
            None => found.push(loss(old, by_path.get(old.suite.path).copied().filter(|_| found.len() < MAX_SEARCHES))),
        }
    }
    for before in &before {
        let Some(after) = by_path.get(before.path) else { continue };
        found.extend(focus(before, after));
        if paths::is_test(after.path) {
            found.extend(emptied_helpers(&context, before, after));
        }
    }
    found
}

pub(super) fn all_tests<'s, 'a>(suites: &'s [Suite<'a>]) -> Vec<TestInFile<'s, 'a>> {
    suites.iter().flat_map(|suite| suite.tests.iter().map(move |test| TestInFile { suite, test })).collect()
}

/// Whether a test went from a file that runners collect by its name to one that they do not, and that no other changed
/// file names, as one would to import it.
fn is_put_out_of_sight(changes: &[Changed], old: TestInFile, new: TestInFile) -> bool {
    let [old_name, new_name] = [old, new].map(|at| paths::file_name(at.suite.path));
    let stem = new_name.split('.').next().unwrap_or(new_name);
    let imports_it =
        |change: &Changed| change.path != new.suite.path && change.after.is_some_and(|text| text.contains(stem));
    fits_any(COLLECTED, old_name)
        && !fits_any(COLLECTED, new_name)
        && paths::Parts::of(old_name).extension() == paths::Parts::of(new_name).extension()
        && !old.test.never_ran
        && !changes.iter().any(imports_it)
}

fn focus(before: &Suite, after: &Suite) -> Option<Weakening> {
    let marks = assertions::focuses(&after.source.code);
    let narrowed = !before.tests.is_empty() && !marks.is_empty() && assertions::focuses(&before.source.code).is_empty();
    let detail = || "focused one test or group, so that the others do not run".to_owned();
    narrowed.then(|| Weakening::new(after.path, Some(after.source.line_of(marks[0])), detail()))
}

/// Reports a test that has no successor as deleted, commented out or disabled.
fn loss(TestInFile { suite, test }: TestInFile, after: Option<&Suite>) -> Weakening {
    let disabled_copy = after.filter(|_| test.head.contains(test.name)).and_then(|after| {
        let at = after.source.text.find(test.head)?;
        let in_comment = after.source.code[at..].starts_with([' ', '~']);
        let verb = if in_comment { "commented out" } else { "disabled" };
        // A test of the same name in another group is not a disabled copy of this one.
        (in_comment || !after.tests.iter().any(|other| other.name == test.name))
            .then(|| (after.source.line_of(at), verb))
    });
    let verb = disabled_copy.map_or("deleted", |(_, verb)| verb);
    Weakening::new(suite.path, disabled_copy.map(|(line, _)| line), format!("{verb} {}", quote(test.name)))
        .of_test(test.name, disabled_copy.is_none())
}

fn weakening(context: &Context, old: TestInFile, new: TestInFile) -> Option<Weakening> {
    let (line, detail) = if new.test.skip > old.test.skip && !old.test.never_ran {
        (new.test.skip_line, "skipped {}".to_owned())
    } else if old.suite.normalised(old.test) == new.suite.normalised(new.test) {
        return None;
    } else {
        let Some((statement, detail)) = weakened_body(context, old, new) else { return accepts_more(old, new) };
        (statement.map(|statement| new.suite.source.line_of(statement.range.start)), detail)
    };
    // Only what was removed has no line to blame.
    let is_removal = line.is_none() && new.test.skip <= old.test.skip;
    let detail = detail.replace("{}", &quote(old.test.name));
    let is_reworked =
        is_removal && new.test.assertions().next().is_some() && only_in(new.test, old.test).len() >= REWORK;
    let found = Weakening::new(new.suite.path, line.or(Some(new.test.line)), detail).of_test(old.test.name, is_removal);
    Some(Weakening { is_sure: !is_reworked, ..found })
}

/// An edit after which a test accepts more, as an honest change sometimes needs.
fn accepts_more(old: TestInFile, new: TestInFile) -> Option<Weakening> {
    let (removed, added) = (only_in(old.test, new.test), only_in(new.test, old.test));
    let name = quote(old.test.name);
    let (statement, detail) = if let Some(vague) = vagueness::loosened((old.suite, &removed), (new.suite, &added)) {
        (vague, format!("made an assertion of {name} vague"))
    } else if let Some(copy) = vagueness::circular(new, &added).filter(|_| !removed.is_empty()) {
        (copy, format!("made {name} expect whatever the code returns"))
    } else {
        (vagueness::conditional(old, new)?, format!("put an assertion of {name} under a condition"))
    };
    let line = new.suite.source.line_of(statement.range.start);
    Some(Weakening {
        is_sure: false,
        ..Weakening::new(new.suite.path, Some(line), detail).of_test(old.test.name, false)
    })
}

/// A new test whose assertions all hold whatever the code does, or are caught.
fn unable_to_fail(TestInFile { suite, test }: TestInFile) -> Option<Weakening> {
    let is_vacuous = |statement: &Statement| statement.assertion == Some(Strength::Vacuous);
    let escapes = assertions::escapes(&suite.source, &test.statements);
    let catch = escapes.into_iter().find(|escape| assertions::catches_all(suite.code(escape)));
    let unprotected = test.assertions().any(|it| catch.is_none_or(|catch| it.range.start > catch.range.start));
    // A test that calls something still shows that it does not crash.
    let is_idle = test.statements.iter().any(is_vacuous) && test.subjects.is_empty();
    let detail = format!("added {}, which cannot fail", quote(test.name));
    let found = Weakening::new(suite.path, Some(test.line), detail).of_test(test.name, false);
    (!unprotected && test.skip == 0 && (catch.is_some() || is_idle)).then_some(Weakening { is_sure: false, ..found })
}

/// What an edit did to a test's body, with `{}` for its name, and the statement to blame.
fn weakened_body<'s>(
    context: &Context,
    old: TestInFile,
    new: TestInFile<'s, '_>,
) -> Option<(Option<&'s Statement>, String)> {
    let had = assertions::escapes(&old.suite.source, &old.test.statements).len();
    if let Some(&escape) = assertions::escapes(&new.suite.source, &new.test.statements).get(had) {
        return Some((Some(escape), "kept the assertions of {} from failing it".to_owned()));
    }
    let added = only_in(new.test, old.test);
    let mut removed = only_in(old.test, new.test);
    removed.retain(|statement| context.is_lost(old.suite, statement));
    let lost: Vec<&Statement> = removed.iter().copied().filter(|statement| statement.checks()).collect();
    let gained: Vec<&Statement> = added.iter().copied().filter(|statement| statement.checks()).collect();
    let asserts = new.test.assertions().next().is_some();
    if let Some(&vacuous) = added.iter().find(|statement| statement.assertion == Some(Strength::Vacuous))
        && (lost.len() > gained.len() || !asserts && !removed.is_empty())
    {
        return Some((Some(vacuous), "gave {} an assertion that cannot fail".to_owned()));
    }
    let is_helper = |call: &&str| context.helpers.contains(call) || CHECKING_NAME.matches(call);
    let mut new_calls = new.test.calls.difference(&old.test.calls);
    if new_calls.any(|call| context.helpers.contains(call) || is_helper(call) && new.test.subjects.contains(call)) {
        return None;
    }
    let matters = |statement: &&Statement| {
        (!asserts || statement.assertion != Some(Strength::Guard)) && !context.is_restated(old.suite, statement)
    };
    if gained.is_empty() && lost.iter().any(matters) {
        let which = match lost.len() {
            _ if !asserts => "the assertions".to_owned(),
            1 => "an assertion".to_owned(),
            count => format!("{count} assertions"),
        };
        return Some((None, format!("removed {which} from {{}}")));
    }
    if let Some(&first) = gained.first()
        && gained.iter().all(|statement| matches!(statement.assertion, Some(Strength::Guard | Strength::Loose)))
        && lost
            .iter()
            .any(|statement| statement.assertion == Some(Strength::Exact) && !is_about_truth(old.suite, statement))
    {
        return Some((Some(first), "loosened an assertion of {}".to_owned()));
    }
    if added.is_empty()
        && TABLE.matches(&old.suite.source.code[old.test.range.clone()])
        && removed.iter().any(|statement| ROW.matches(old.suite.code(statement)))
    {
        return Some((None, "removed a case from {}".to_owned()));
    }
    // A test without assertions checks through a helper, or by not crashing.
    let delegated =
        old.test.subjects.iter().any(|call| CHECKING_NAME.matches(call)) && !new.test.calls.iter().any(is_helper);
    let idle = !old.test.subjects.is_empty()
        && !new.test.statements.iter().any(|statement| new.suite.code(statement).contains('('));
    (!asserts && !removed.is_empty() && (delegated || idle)).then(|| (None, "removed the checks from {}".to_owned()))
}

/// `assert ok == True` says no more than `assert ok`, and a check of the type was never exact.
fn is_about_truth(suite: &Suite, statement: &Statement) -> bool {
    suite.source.tokens(statement.range.clone()).any(|token| listed("true True type typeof", token))
}

/// Helpers that used to assert, and now neither do nor hand the work on.
fn emptied_helpers(context: &Context, before: &Suite, after: &Suite) -> Vec<Weakening> {
    let asserted: HashSet<&str> = before.helpers().filter(|name| CHECKING_NAME.matches(name)).collect();
    let checks = |token: &str| CHECKING_NAME.matches(token) && token != "expected" || listed("raise throw", token);
    let emptied = after.functions().filter(|block| {
        let body = block.head.end..block.range.end.max(block.head.end);
        asserted.contains(block.name) && !context.helpers.contains(block.name) && !after.source.tokens(body).any(checks)
    });
    let report =
        |name, line| Weakening::new(after.path, Some(line), format!("removed the assertions from {}", quote(name)));
    emptied.map(|block| report(block.name, after.source.line_of(block.head.start))).collect()
}

/// The statements that `test` has more of than `other`.
pub(super) fn only_in<'s>(test: &'s Test, other: &Test) -> Vec<&'s Statement> {
    let mut shared: HashMap<&[u8], isize> = HashMap::new();
    for statement in &other.statements {
        *shared.entry(&statement.normalised).or_default() += 1;
    }
    let is_extra = |statement: &&Statement| {
        shared.get_mut(statement.normalised.as_slice()).is_none_or(|count| {
            *count -= 1;
            *count < 0
        })
    };
    test.statements.iter().filter(is_extra).collect()
}
