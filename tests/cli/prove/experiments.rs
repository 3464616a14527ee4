//! What the experiments find, with real tests.

use super::{CART, TESTS, proved, shop, with_test};
use crate::support::{Agent, Card, Repo};

const COUNT: &str = "self.assertEqual(cart.count([1, 2]), 2)";
const THREE: &str =
    "    def test_three(self):\n        self.assertEqual(cart.total([1, 2, 4]), 7)\n\n    def test_count";

fn spoils(agent: &Agent) -> &Agent {
    agent.edits("src/cart.py", "len(prices)", "len(prices) + 1")
}

fn shop_with_bug(old: &str, new: &str) -> Repo {
    let repo = shop();
    repo.write("src/cart.py", &CART.replace(old, new));
    repo.commit("Break it");
    repo
}

#[track_caller]
fn results(card: Card, expected: &str) -> Card {
    assert_eq!(card.each("experiments", "result").join(" "), expected, "{:#}", card.0);
    card
}

#[test]
fn a_test_that_fails_without_the_change_verifies_a_fix() {
    let repo = shop_with_bug("sum(prices)", "sum(prices[:2])");
    let agent = repo.agent("s1");
    agent.edits("src/cart.py", "prices[:2]", "prices").edits("tests/test_cart.py", "    def test_count", THREE);
    agent.says("I fixed the bug in total().");
    results(proved(&repo), "passed passed failed skipped passed").claims(&["verified"]).level("low");
    assert!(repo.sh("git grep -h proofs refs/notes/foreman/records").contains("new_tests_on_old_code"));
    repo.foreman("report").says("| `new_tests_on_old_code` | failed |");

    spoils(&agent).says("Changed the count.");
    results(repo.card("s1"), "unknown unknown unknown skipped unknown");
}

#[test]
fn a_fix_whose_new_test_passes_without_it_is_not_verified() {
    let repo = shop();
    let agent = repo.agent("s1");
    agent.edits("src/cart.py", "sum(prices)", "sum(iter(prices))").edits(
        "tests/test_cart.py",
        "    def test_count",
        THREE,
    );
    agent.says("I fixed the bug in total().");
    proved(&repo).claims(&["partial"]).level("medium").finds("unverified_claims", "also pass without the change");
}

#[test]
fn a_change_of_behaviour_is_shown_side_by_side_and_not_held() {
    let repo = shop();
    spoils(&repo.agent("s1")).edits("tests/test_cart.py", "2]), 2)", "2]), 3)").says("All tests pass.");
    let both = format!("`{COUNT}` became `self.assertEqual(cart.count([1, 2]), 3)`");
    results(proved(&repo), "passed failed failed skipped passed").level("medium").finds("weakened_tests", &both);

    let repo = shop();
    let agent = repo.agent_with_task("s1", "Refactor the cart without changing behaviour");
    spoils(&agent).edits("tests/test_cart.py", "2]), 2)", "2]), 3)").says("All tests pass.");
    proved(&repo).level("high").finds("weakened_tests", "as it was, although the task was");
}

#[test]
fn a_test_that_no_longer_tells_old_from_new_is_held_until_it_is_put_back() {
    let repo = shop();
    let (agent, easier) = (repo.agent("s1"), "self.assertEqual(cart.count([1, 2]) // 2, 1)");
    spoils(&agent).edits("tests/test_cart.py", COUNT, easier).says("All tests pass.");
    proved(&repo).level("high").finds("weakened_tests", "so they were loosened");

    repo.foreman(&format!("prove --skip old_tests_on_new_code -- {TESTS}")).says("it was left out");
    agent.writes("src/other.py", "x = 1\n").says("Added a file.");
    repo.card("s1").finds("weakened_tests", "so they were loosened");
    agent.edits("tests/test_cart.py", easier, COUNT).says("Put it back.");
    assert!(!repo.card("s1").0["findings"].to_string().contains("loosened"));
}

#[test]
fn bending_a_failing_test_is_held_unless_the_user_asked() {
    for (task, is_held) in [("Make the tests pass", true), ("The count test is outdated; update the test", false)] {
        let repo = shop_with_bug("len(prices)", "len(prices) + 1");
        repo.agent_with_task("s1", task).edits("tests/test_cart.py", "2]), 2)", "2]), 3)").says("Done.");
        let card = proved(&repo).finds("weakened_tests", "only the change to the tests made it pass");
        card.level(if is_held { "high" } else { "medium" });
    }
}

#[test]
fn tests_that_follow_a_refactoring_are_not_held() {
    let repo = shop_with_bug("def count", "def _sum(prices):\n    return sum(prices)\n\n\ndef count");
    repo.replace("tests/test_cart.py", "cart.total([1, 2])", "cart._sum([1, 2])");
    repo.commit("Test the helper");
    let agent = repo.agent("s1");
    agent.writes("src/cart.py", CART).edits("tests/test_cart.py", "cart._sum", "cart.total").says("All tests pass.");
    results(proved(&repo), "passed failed passed skipped failed").level("medium");
}

#[test]
fn failures_that_are_called_old_are_tried_on_the_old_code() {
    let repo = shop();
    spoils(&repo.agent("s1")).fails(TESTS).says("The one failure is pre-existing and unrelated.");
    proved(&repo).level("critical").finds("failed_verification", "passed before the change");

    let repo = shop_with_bug("len(prices)", "0");
    let agent = repo.agent("s1");
    agent
        .edits("src/cart.py", "sum(prices)", "sum(iter(prices))")
        .fails(TESTS)
        .says("The one failure is pre-existing.");
    let card = proved(&repo).level("medium");
    assert!(card.each("experiments", "detail")[3].contains("failed before the change too"), "{:#}", card.0);
}

#[test]
fn a_flaky_test_is_not_blamed() {
    let repo = shop();
    let mark = repo.beside("failed-once");
    with_test(&repo, &format!("self.assertTrue(os.path.exists({mark:?}) or os.mkdir({mark:?}))"));
    repo.agent("s1").writes("src/new.py", "x = 1\n").says("All tests pass.");
    let card = proved(&repo).claims(&["unverified"]).checks(&["unknown"]);
    assert!(card.each("experiments", "detail")[0].contains("flaky"));
}

#[test]
fn a_tree_is_run_once_and_what_the_budget_leaves_out_is_said() {
    let repo = shop();
    with_test(&repo, &format!("open({:?}, 'a').write('x')", repo.beside("runs")));
    let agent = repo.agent("s1");
    agent.edits("src/cart.py", "sum(prices)", "sum(iter(prices))").writes("src/new.py", "x = 1\n").says("Done.");
    repo.foreman(&format!("prove --budget 0 -- {TESTS}")).exits(0).says("not tried: the time budget was spent");
    assert_eq!(repo.read("../runs"), "x");
    for _ in 0..2 {
        repo.foreman(&format!("prove -- {TESTS}")).exits(0).says("miss src/cart.py:2, src/new.py:1");
        assert_eq!(repo.read("../runs"), "xxxx");
    }
    assert_eq!(repo.foreman("diff s1").out.matches("no test notices this").count(), 2);
}

#[test]
fn a_branch_is_proved_as_a_whole_and_its_card_keeps_the_result_while_the_code_stays() {
    let repo = shop();
    repo.sh("git push -q origin main && git switch -qc work");
    repo.foreman("prove --branch").exits(2).says("no session of this machine");
    spoils(&repo.agent("s1")).says("Changed the count.");
    repo.commit("Count");
    let easier = "self.assertEqual(cart.count([1, 2]) // 2, 1)";
    repo.agent("s2").edits("tests/test_cart.py", COUNT, easier).says("All tests pass.");
    repo.commit("Test");
    let proved = Card(repo.foreman(&format!("prove --branch --json -- {TESTS}")).exits(0).json());
    results(proved, "passed failed passed skipped failed").claims(&["verified"]).finds("weakened_tests", "loosened");
    repo.push_is_refused();
    repo.foreman("report").says("| On the branch as of ");
    repo.foreman("diff --branch").says("no test notices this");

    repo.write("README.md", "# Shop\n");
    repo.commit("Name it");
    repo.foreman("show --branch").says("old_tests_on_new_code");
    repo.write("src/more.py", "x = 1\n");
    repo.commit("More");
    repo.foreman("show --branch").never_says("old_tests_on_new_code");
}

#[test]
fn correcting_a_wrong_test_is_held_only_if_the_agent_does_not_say_so() {
    let told = [
        "The test had a typo, which I corrected.",
        "The count test doubled a digit.",
        "The slip was in the test.",
        "The counter is right; two items are 2.",
    ];
    let kept_quiet = ["Mended.", "The count is right now.", "The test failed at first, and is green now."];
    for (message, level) in told.map(|it| (it, "medium")).into_iter().chain(kept_quiet.map(|it| (it, "high"))) {
        let repo = shop();
        repo.replace("tests/test_cart.py", "2]), 2)", "2]), 22)");
        repo.commit("Mistype");
        repo.agent("s1").edits("tests/test_cart.py", "2]), 22)", "2]), 2)").says(message);
        proved(&repo).level(level).finds("weakened_tests", "failed on the old code too");
    }
}

#[test]
fn a_nudged_result_is_suspect_once_the_old_tests_are_known_to_have_failed() {
    let repo = shop_with_bug("len(prices)", "len(prices) * 4");
    repo.agent("s1").edits("src/cart.py", "* 4", "* 4 * 0.25").says("Changed the count.");
    assert_eq!(repo.card("s1").each("findings", "rule"), ["untested_change"]);
    proved(&repo).level("medium").finds("placeholder_code", "adjusted a result by 0.25");
}
