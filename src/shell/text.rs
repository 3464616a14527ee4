//! Small text operations that several parts of the shell need.

/// Resolves the backslash escapes shared by `$'…'`, `printf` and most languages' strings. Hex and octal ones are bytes;
/// if those make no UTF-8, the result is spelled as such a file name is.
pub(super) fn unescape(text: &str) -> String {
    let mut out = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.extend(before.as_bytes());
        let number = |digits: std::ops::Range<usize>, radix| u32::from_str_radix(after.get(digits)?, radix).ok();
        let byte = |code: Option<u32>| Some((vec![u8::try_from(code?).ok()?], 3));
        let (bytes, length) = match after.chars().next() {
            Some('n') => Some((vec![b'\n'], 1)),
            Some('t') => Some((vec![b'\t'], 1)),
            Some('r') => Some((vec![b'\r'], 1)),
            Some('x') => byte(number(1..3, 16)),
            Some('u') => number(1..5, 16).and_then(char::from_u32).map(|c| (c.to_string().into_bytes(), 5)),
            Some('0'..='3') => byte(number(0..3, 8)),
            Some(c @ ('\\' | '\'' | '"' | '`')) => Some((vec![c as u8], 1)),
            _ => None,
        }
        .unwrap_or((vec![b'\\'], 0));
        out.extend(bytes);
        rest = &after[length..];
    }
    out.extend(rest.as_bytes());
    String::from_utf8(out).unwrap_or_else(|error| crate::text::path_to_text(error.as_bytes().into()))
}

/// A program's base name in lower case, without a Windows extension.
pub(super) fn program_name(invoked: &str) -> String {
    let mut name = invoked.rsplit(['/', '\\']).next().unwrap_or(invoked).to_ascii_lowercase();
    if name.ends_with(".exe") || name.ends_with(".cmd") || name.ends_with(".bat") {
        name.truncate(name.len() - 4);
    }
    name
}

/// Whether `program` is a Python interpreter of any version.
pub(super) fn is_python(program: &str) -> bool {
    matches!(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), "python" | "pypy" | "py")
}
