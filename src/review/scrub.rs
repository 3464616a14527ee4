//! Takes this machine's paths out of text that may leave it.

pub(super) fn separates(c: char) -> bool {
    c.is_whitespace() || "\"'`=,;()<>|&[]".contains(c)
}

/// Writes paths below a `known` directory from its stand-in.
pub fn below_stand_ins(text: &str, known: &[(&str, &str)]) -> String {
    known.iter().filter(|(dir, _)| dir.len() > 1).fold(text.to_owned(), |text, (dir, stand_in)| {
        let text = text.replace(&format!("{dir}/"), &format!("{stand_in}/"));
        // A directory whose name holds spaces is no single word, so nothing else would find it.
        if dir.contains(separates) { text.replace(dir, stand_in) } else { text }
    })
}

/// The same, with any other absolute path written as its last part.
pub fn without_absolute_paths(text: &str, known: &[(&str, &str)]) -> String {
    let shortened = |piece: &str| {
        let word = piece.trim_end_matches(separates);
        let Some(start) = absolute_start(word) else { return piece.to_owned() };
        let path = word[start..].trim_end_matches(['/', '\\']);
        let stand_in = known
            .iter()
            .find(|(dir, _)| *dir == path.trim_end_matches(['.', ':']))
            .map(|(_, stand_in)| (*stand_in).to_owned());
        let last =
            path.rsplit_once(['/', '\\']).filter(|(dirs, _)| dirs.len() > 2).map(|(_, last)| format!("…/{last}"));
        stand_in
            .or(last)
            .map_or_else(|| piece.to_owned(), |short| format!("{}{short}{}", &word[..start], &piece[word.len()..]))
    };
    below_stand_ins(text, known).split_inclusive(separates).map(shortened).collect()
}

/// Where an absolute path starts in a word: at its front, after a short option, or after a colon. URLs are none.
fn absolute_start(word: &str) -> Option<usize> {
    let bytes = word.as_bytes();
    match bytes {
        _ if word.starts_with("/dev/") => None,
        [b'/', ..] | [b'\\', b'\\', ..] => Some(0),
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => Some(0),
        [b'-', flag, b'/', ..] if flag.is_ascii() => Some(2),
        _ => word
            .find(":///")
            .map(|colon| colon + 3)
            .or_else(|| word.find(":/").filter(|_| !word.contains("://")).map(|colon| colon + 1)),
    }
}
