//! Comparing two versions by the part in which they differ must tell what comparing all of them does.

use git_foreman::{
    layout::Syntax,
    lines,
    passages::{self, Passages},
};

#[test]
fn a_difference_has_exactly_the_runs_whose_number_changes() {
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let some_lines =
            |rng: &mut fastrand::Rng, most| Vec::from_iter((0..rng.usize(..most)).map(|_| rng.char('a'..='c')));
        let old = some_lines(&mut rng, 60);
        let (mut new, start) = (old.clone(), rng.usize(..=old.len()));
        new.splice(start..rng.usize(start..=old.len().min(start + 9)), some_lines(&mut rng, 9));
        let [old, new] = [old, new].map(|lines| lines.iter().flat_map(|line| [*line as u8, b'\n']).collect::<Vec<_>>());

        let [before, after] = [&old, &new].map(|text| Passages::new(Syntax::Exact, text));
        let (difference, changed) =
            (before.difference(&after), lines::differences(&lines::split(&old), &lines::split(&new)));
        for hunk in passages::hunks("list", &old, &new, &changed) {
            for run in [&hunk.old, &hunk.new].into_iter().flat_map(|side| side.pieces.iter().chain([&side.edge])) {
                let is_listed = difference.runs(run.lines).contains(&run.digest);
                assert_eq!(is_listed, before.count(run) != after.count(run), "seed {seed}");
            }
        }
    }
}
