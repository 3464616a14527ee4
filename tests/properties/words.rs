//! Word lists match as the regular expressions that spell them out do.

use fastrand::Rng;
use git_foreman::words::{self, any_case};

fn word(random: &mut Rng) -> String {
    (0..random.usize(1..5)).map(|_| random.choice(['a', 'a', 'A', 'b', '.', 'é', '*', '*', '?']).unwrap()).collect()
}

#[test]
fn lists_match_as_regular_expressions_do() {
    let mut matched = 0;
    for (seed, mut random) in super::seeds(200) {
        let entries: Vec<String> = (0..random.usize(1..4)).map(|_| word(&mut random)).collect();
        let list = entries.join(random.choice([" ", "  ", "\n    "]).unwrap());
        let literal = entries.iter().map(|entry| regex::escape(entry)).collect::<Vec<_>>().join("|");
        let starred = literal.replace(r"\*", ".*");
        let regex = |flags: &str, body: &str| regex::bytes::Regex::new(&format!("(?{flags}-u)^(?:{body})$")).unwrap();
        let models = [
            regex("", &literal),
            regex("i", &literal),
            regex("", &starred),
            regex("i", &starred),
            regex("", &starred.replace(r"\?", ".")),
        ];
        let texts = (0..30).map(|_| word(&mut random)).chain([String::new(), entries[0].to_ascii_uppercase()]);
        for text in texts {
            let actual = [
                words::listed(&list, &text),
                any_case::listed(&list, &text),
                words::fits_any(&list, &text),
                any_case::fits_any(&list, &text),
                words::entries(&list).any(|entry| words::fits_glob(entry, &text)),
            ];
            let expected = models.each_ref().map(|model| model.is_match(text.as_bytes()));
            assert_eq!(actual, expected, "seed {seed}: {text:?} in {list:?}");
            matched += usize::from(actual[0]);
        }
    }
    assert!(matched > 0);
}
