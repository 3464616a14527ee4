//! Moves through text byte by byte, for the matchers.

/// The byte at `at`, or 0 past either end.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0.
pub(super) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// The text from `at` on; empty past the end.
pub(super) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The end of the run of accepted bytes that starts at `from`.
pub(super) fn run_end(text: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + rest(text, from).iter().take_while(|&&b| accept(b)).count()
}

/// The start of the run of at most `limit` accepted bytes that ends at `to`.
pub(super) fn run_start(text: &[u8], to: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    to - text[..to].iter().rev().take(limit).take_while(|&&b| accept(b)).count()
}

/// The first position from `from` on that holds no space or tab.
pub(super) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, |b| b == b' ' || b == b'\t')
}

/// Whether a word can start at `at`. An escape such as `\n`, `%3D` or a terminal colour separates words too.
pub(super) fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., b'0'..=b'9' | b';' | b'[', last] if last.is_ascii_alphabetic() => ends_terminal_code(text, at),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Whether the letter before `at` ends a code for the terminal, raw or as JSON spells it. `grep --color` has two
/// before each match.
fn ends_terminal_code(text: &[u8], at: usize) -> bool {
    let parameters = run_start(text, at - 1, 64, |b| b.is_ascii_digit() || b";:?".contains(&b));
    text[..parameters].ends_with(b"\x1b[") || text[..parameters].ends_with(br"\u001b[")
}

/// Whether `text` holds `needle`, in any letter case.
pub(super) fn contains(text: &[u8], needle: &str) -> bool {
    text.windows(needle.len()).any(|window| window.eq_ignore_ascii_case(needle.as_bytes()))
}
