//! `prove` on an honest fix with a new test.

use crate::{
    measure::{foreman, medians, report, time},
    support::{Repo, module},
};

const SUITE: [&str; 6] = ["-B", "-m", "unittest", "discover", "-s", "tests"];
const TEST: &str = "import time, unittest\nfrom src import cart\n\n\nclass Cart(unittest.TestCase):
    def test_two(self):
        time.sleep(2)
        self.assertEqual(cart.total([1, 2]), 3)
";

pub fn run() {
    let repo = Repo::new();
    (0..1000).for_each(|n| repo.write(&format!("src/part{}/file{n}.py", n % 20), &module(&format!("m{n}"), 50)));
    repo.write("src/cart.py", "def total(prices):\n    return sum(prices[:2])\n");
    repo.write("tests/test_app.py", TEST);
    repo.commit("Open a shop");
    let more = "\n    def test_three(self):\n        self.assertEqual(cart.total([1, 2, 4]), 7)\n";
    let agent = repo.agent("s1");
    agent.edits("src/cart.py", "prices[:2]", "prices").writes("tests/test_app.py", &format!("{TEST}{more}"));
    agent.says("I fixed the total.");
    let args = [&["prove", "--fresh", "--skip", "hunks", "--", "python3"][..], &SUITE].concat();
    let costs = medians(3, |_| foreman(&repo, &args, ""), || time(&repo, "python3", &SUITE, ""));
    repo.card("s1").claims(&["verified"]);
    report("`prove` without `hunks`, 1,000 files", "the suite", costs);
}
