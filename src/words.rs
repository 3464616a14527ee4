//! Matches text against word lists.
//!
//! A list is one string whose entries are separated by white space. It is searched in place, so unlike a set, a
//! compiled glob or an array of strings, it costs a hook nothing at start-up.
//!
//! Letter case matters here. [`any_case`] has the same functions for names in which it does not.

/// The entries of a list.
pub fn entries(list: &str) -> std::str::SplitAsciiWhitespace<'_> {
    list.split_ascii_whitespace()
}

/// Whether `word` is an entry of `list`. A `*` is an ordinary character.
pub fn listed(list: &str, word: &str) -> bool {
    entries(list).any(|entry| entry == word)
}

/// Whether all of `text` fits `pattern`, in which each `*` stands for any text.
pub fn fits(pattern: &str, text: &str) -> bool {
    fits_by(pattern, text, |wanted, byte| wanted == byte)
}

/// Whether `text` [`fits`] an entry of `patterns`.
pub fn fits_any(patterns: &str, text: &str) -> bool {
    entries(patterns).any(|pattern| fits(pattern, text))
}

/// Like [`fits`], but `?` also stands for any one byte.
pub fn fits_glob(pattern: &str, text: &str) -> bool {
    fits_by(pattern, text, |wanted, byte| wanted == b'?' || wanted == byte)
}

/// Matching that ignores the case of ASCII letters.
pub mod any_case {
    use super::{entries, fits_by};

    /// Like [`super::listed`]. The word need not be UTF-8.
    pub fn listed(list: &str, word: impl AsRef<[u8]>) -> bool {
        entries(list).any(|entry| entry.as_bytes().eq_ignore_ascii_case(word.as_ref()))
    }

    /// Like [`super::fits`].
    pub fn fits(pattern: &str, text: &str) -> bool {
        fits_by(pattern, text, |wanted, byte| wanted.eq_ignore_ascii_case(&byte))
    }

    /// Like [`super::fits_any`].
    pub fn fits_any(patterns: &str, text: &str) -> bool {
        entries(patterns).any(|pattern| fits(pattern, text))
    }
}

/// Matches a pattern in which `*` stands for any text. `accepts` compares its other bytes with those of the text.
fn fits_by(pattern: &str, text: &str, accepts: impl Fn(u8, u8) -> bool) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut in_pattern, mut in_text) = (0, 0);
    // Where matching resumed after the last `*`. On a mismatch, that `*` takes one more byte.
    let mut after_star = None;
    while in_text < text.len() {
        match (pattern.get(in_pattern), after_star) {
            (Some(b'*'), _) => {
                in_pattern += 1;
                after_star = Some((in_pattern, in_text));
            }
            (Some(&wanted), _) if accepts(wanted, text[in_text]) => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1);
            }
            (_, Some((star, from))) => {
                (in_pattern, in_text) = (star, from + 1);
                after_star = Some((in_pattern, in_text));
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|byte| *byte == b'*')
}
