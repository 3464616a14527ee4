//! Small text operations that several parts of the shell need.

/// Resolves the backslash escapes shared by `$'…'`, `printf` and most languages' strings.
pub(super) fn unescape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let number = |skip: usize, length: usize, radix: u32| {
            let code = u32::from_str_radix(after.get(skip..skip + length)?, radix).ok()?;
            Some((char::from_u32(code)?, skip + length))
        };
        let (c, length) = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('x') => number(1, 2, 16),
            Some('u') => number(1, 4, 16),
            Some('0'..='3') => number(0, 3, 8),
            Some(c @ ('\\' | '\'' | '"' | '`')) => Some((c, 1)),
            _ => None,
        }
        .unwrap_or(('\\', 0));
        out.push(c);
        rest = &after[length..];
    }
    out + rest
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
