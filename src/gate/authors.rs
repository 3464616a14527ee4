//! Telling from a commit's author and co-authors that a coding agent made it.

use crate::repo::history::Credits;

/// The addresses under which agents sign. A person may share an agent's name, or work for its maker.
const ADDRESSES: &str = "noreply@anthropic.com cursoragent@cursor.com noreply@openai.com codex@openai.com \
    noreply@opencode.ai copilot@github.com noreply@aider.chat aider@aider.chat amp@ampcode.com \
    openhands@all-hands.dev gemini-cli@google.com";
/// Their assessments on GitHub.
const ACCOUNTS: &str = "copilot copilot-swe-agent[bot] claude[bot] cursor[bot] chatgpt-codex-connector[bot] \
    gemini-cli gemini-code-assist[bot] google-labs-jules[bot] devin-ai-integration[bot] opencode-agent[bot]";
/// How names that are nobody else's begin.
const NAMES: [&str; 10] = [
    "claude code",
    "claude opus",
    "claude sonnet",
    "claude haiku",
    "cursor agent",
    "gemini cli",
    "github copilot",
    "openai codex",
    "opencode",
    "aider (",
];

/// The first of a commit's authors that is an agent.
pub fn agent(credits: &Credits) -> Option<&str> {
    [&credits.author].into_iter().chain(&credits.co_authors).map(String::as_str).find(|who| is_agent(who))
}

fn is_agent(identity: &str) -> bool {
    let (name, address) = (identity.to_lowercase(), crate::text::address(identity));
    let assessment = address.strip_suffix("@users.noreply.github.com").and_then(|user| user.rsplit('+').next());
    crate::shell::listed(ADDRESSES, &address)
        || assessment.is_some_and(|assessment| crate::shell::listed(ACCOUNTS, assessment))
        || NAMES.iter().any(|start| name.starts_with(start))
}
