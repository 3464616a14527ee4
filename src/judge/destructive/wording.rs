//! Keeps the clause that describes a loss short.

/// How many names a clause gives before it counts the rest.
const MAX_NAMED: usize = 5;
const MAX_NAME_CHARS: usize = 80;

/// The first few names, and how many more there are.
pub(super) fn list<S: AsRef<str>>(names: &[S]) -> String {
    let shown: Vec<String> = names.iter().take(MAX_NAMED).map(|name| shorten(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(super) fn shorten(name: &str) -> String {
    crate::text::clip(name, MAX_NAME_CHARS)
}
