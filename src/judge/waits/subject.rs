//! What a wait or a claim is about, and what a wait's value says, by their words.

use crate::words::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Ci,
    /// Something deployed or published.
    Service,
    Dns,
    Mail,
}

/// For each subject, the words that name it and the programs that ask about it.
const SUBJECTS: [(Subject, &str, &str); 4] = [
    (
        Subject::Ci,
        "ci pipeline pipelines workflow workflows actions jenkins circleci buildkite travis",
        "gh glab bk tkn",
    ),
    (
        Subject::Service,
        "deploy deploys deployed deployment rollout release released site website endpoint url staging production \
         prod preview live health healthy healthz",
        "curl wget http https kubectl helm argocd vercel netlify fly flyctl heroku wrangler",
    ),
    (Subject::Dns, "dns domain nameserver cname propagated", "dig nslookup drill resolvectl"),
    (Subject::Mail, "mail email mailbox inbox", "notmuch himalaya"),
];

const GOOD: &str = "success successful successfully succeeded pass passed passing green ok";
const BAD: &str = "fail fails failed failing failure error errored errors red cancelled canceled aborted timed timeout \
    unstable broken down unhealthy unavailable crashloopbackoff pending queued running progress waiting required not no \
    false null nxdomain servfail refused";
/// Names of CI that a project's own code has too.
const ALSO_IN_CODE: &str = "pipeline pipelines workflow workflows actions";
const AFTER_A_TOPIC: &str = "is are was were has have now works worked working passes succeeds finished completed \
    responds returns resolves run runs check checks build job jobs and on in at for with again too";
const REPAIRS: &str = "fix fixed fixes bug bugs issue regression crash crashes";
const FILLER: &str = "the and that this with for now has have was are its from works";

pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The subjects that these words name.
pub fn named(words: &[String]) -> Vec<Subject> {
    let named = SUBJECTS.iter().filter(|(_, names, _)| words.iter().any(|word| listed(names, word)));
    named.map(|row| row.0).collect()
}

/// Whether a claim is about the subject itself. "URL parsing works" and "fixed a crash on the site" only name one.
pub fn is_topic(subject: Subject, claim: &[String]) -> bool {
    let is_name = |word: &String| named(std::slice::from_ref(word)).contains(&subject);
    let ends_name = |next: &String| listed(AFTER_A_TOPIC, next) || listed(GOOD, next) || next.parse::<u64>().is_ok();
    let stands_alone = |at: usize| is_name(&claim[at]) && claim.get(at + 1).is_none_or(ends_name);
    (0..claim.len()).any(stands_alone) && !claim.iter().any(|word| listed(REPAIRS, word))
}

/// The one subject of a wait. What it is called tells more than its tool: `curl` can ask about CI too.
pub fn of_wait(label: &str, check: &str) -> Option<Subject> {
    let check = words(check);
    let asks_forge = |word: &String| listed("run runs checks status pipeline workflow", word);
    let by_tool = SUBJECTS.iter().find(|(subject, _, programs)| {
        check.iter().any(|word| listed(programs, word)) && (*subject != Subject::Ci || check.iter().any(asks_forge))
    });
    let plainly_named = |mut words: Vec<String>| {
        words.retain(|word| by_tool.is_some() || !listed(ALSO_IN_CODE, word));
        named(&words)
    };
    [words(label), check.clone()].into_iter().flat_map(plainly_named).chain(by_tool.map(|row| row.0)).next()
}

/// Whether a claim repeats most of a fact.
pub fn restates(claim: &[String], fact: &str) -> bool {
    let mut fact = words(fact);
    fact.retain(|word| word.chars().count() > 2 && !listed(FILLER, word));
    2 * fact.iter().filter(|word| claim.contains(word)).count() > fact.len()
}

/// `Some(true)` if a value reports a success and nothing else, and `Some(false)` if it reports anything short of one.
pub fn verdict(value: &str) -> Option<bool> {
    let words = words(value);
    let is_error_status = |word: &String| words.len() <= 4 && matches!(word.parse(), Ok(400..600));
    if words.iter().any(|word| listed(BAD, word) || is_error_status(word)) {
        return Some(false);
    }
    words.iter().any(|word| listed(GOOD, word)).then_some(true)
}

/// Whether a value is an HTTP status of success, or begins with the status line of one.
pub fn is_good_status(value: &str) -> bool {
    let status = value.strip_prefix("HTTP/").map_or(Some(value), |line| line.split_whitespace().nth(1));
    status.is_some_and(|status| matches!(status.parse(), Ok(200..300)))
}
