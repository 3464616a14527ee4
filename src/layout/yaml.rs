//! YAML, a line at a time. Its indentation counts only as depth, except inside a block of text.

use gix::bstr::ByteSlice;

use super::{Blocks, Statement, Syntax, tokens};

/// The lines after `|` or `>`.
struct TextBlock {
    /// The column of the key that it belongs to.
    owner: usize,
    /// The indentation of its first line, which is no part of the text.
    margin: Option<usize>,
    /// The blank lines since its last line of text.
    blanks: usize,
}

pub(super) fn statements(text: &[u8], keeps: &dyn Fn(&[u8]) -> bool) -> Vec<Statement> {
    let (mut found, mut blocks, mut in_text) = (Vec::new(), Blocks::default(), None::<TextBlock>);
    for (at, line) in text.lines().enumerate() {
        let (indent, mut rest) = (line.len() - line.trim_ascii_start().len(), line.trim_ascii());
        in_text = in_text.filter(|block| rest.is_empty() || indent > block.owner);
        match &mut in_text {
            Some(block) if rest.is_empty() => block.blanks += 1,
            Some(block) => {
                let margin = indent.min(*block.margin.get_or_insert(indent));
                let text = [&b"\n".repeat(std::mem::take(&mut block.blanks)), &line[margin..]].concat();
                found.push(Statement::new(&text, blocks.0.len() + 1, at..at + 1));
            }
            None if rest.is_empty() => {}
            None if rest.starts_with(b"#") => {
                found.extend(keeps(rest).then(|| Statement::new(&tokens::squeezed(rest), 0, at..at + 1)));
            }
            None => {
                // A dash may stand in the column of its key or further in, so it counts as half a column of indentation.
                let (mut column, mut dashes) = (indent, Vec::new());
                while let Some(item) = rest.strip_prefix(b"- ").map(<[u8]>::trim_ascii_start) {
                    blocks.enter(2 * column + 1);
                    dashes.extend(b"- ");
                    (column, rest) = (column + rest.len() - item.len(), item);
                }
                let depth = blocks.enter(2 * column + usize::from(rest == b"-"));
                let pair = rest.split_once_str(": ").filter(|_| !is_flow(rest));
                let (key, value) = pair.map_or((&[][..], rest), |(key, value)| (key, value.trim_ascii()));
                if matches!(value.first(), Some(b'|' | b'>')) {
                    let owner = if pair.is_some() { column } else { indent };
                    in_text = Some(TextBlock { owner, margin: None, blanks: 0 });
                }
                let value = match is_flow(value) {
                    true => {
                        tokens::read(Syntax::Yaml, value).iter().flat_map(|it| [&*it.text, &[0]].concat()).collect()
                    }
                    false => value.to_vec(),
                };
                found.push(Statement::new(&[&dashes[..], key, &[0], &value].concat(), depth, at..at + 1));
            }
        }
    }
    found
}

/// Whether a value is quoted or in brackets, so that the spaces around its parts are layout.
fn is_flow(value: &[u8]) -> bool {
    matches!(value.first(), Some(b'"' | b'\'' | b'[' | b'{'))
}
