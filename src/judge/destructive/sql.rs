//! Which SQL statements lose data.

use super::names::{is_scratch, is_test_database};
use crate::words::any_case::fits_any;

/// A keyword, name or punctuation mark, in lower case. Every string literal reads `'`.
type Token = String;

/// What running `text` loses, one clause per statement. Work that is rolled back is left out.
pub(super) fn losses(text: &str) -> Vec<String> {
    let mut lost = Vec::new();
    let mut made = std::collections::BTreeSet::new();
    let mut transaction = None;
    for statement in statements(text) {
        let words: Vec<&str> = statement.iter().map(String::as_str).collect();
        match words[..] {
            ["begin", ..] | ["start", "transaction", ..] => transaction = Some(lost.len()),
            ["commit", ..] => transaction = None,
            ["rollback", ref rest @ ..] if !rest.contains(&"to") => {
                lost.truncate(transaction.take().unwrap_or(lost.len()));
            }
            ["create", ..] => made.extend(created(&words).map(str::to_owned)),
            _ => {}
        }
        lost.extend(loss(&words, &|name| made.contains(name) || is_scratch(name) || name.starts_with("pg_temp.")));
    }
    lost
}

/// The table or database that a `CREATE` statement is sure to have made.
fn created<'a>(words: &[&'a str]) -> Option<&'a str> {
    let at = words.iter().take(5).position(|word| fits_any("table database schema", word))?;
    let temporary = words[..at].iter().any(|word| fits_any("temp temporary", word));
    match words[at + 1..] {
        ["if", "not", "exists", name, ..] => temporary.then_some(name),
        [name, ..] => (temporary || !words[..at].contains(&"replace")).then_some(name),
        [] => None,
    }
}

fn loss(words: &[&str], throwaway: &dyn Fn(&str) -> bool) -> Option<String> {
    let real = |names: Vec<&str>| {
        let names: Vec<_> = names.into_iter().filter(|name| !throwaway(name)).collect();
        (!names.is_empty()).then(|| super::wording::list(&names))
    };
    match *words {
        ["drop", "database" | "schema" | "keyspace", ref rest @ ..] => {
            let names = names(rest).into_iter().filter(|name| !is_test_database(name)).collect();
            Some(format!("dropped the {} {}", words[1], real(names)?))
        }
        ["drop", "table" | "tables" | "measurement" | "collection" | "tablespace", ref rest @ ..] => {
            Some(format!("dropped the table {}", real(names(rest))?))
        }
        ["drop", "owned", ..] => Some("dropped everything that a role owns".into()),
        ["drop", "user" | "type" | "extension", .., "cascade"] => {
            Some("dropped an object and the data that uses it".into())
        }
        ["truncate", ref rest @ ..] => Some(format!("emptied the table {}", real(names(rest))?)),
        ["create", "or", "replace", "database" | "schema", ref rest @ ..] => {
            Some(format!("replaced the {} {}", words[3], real(names(rest))?))
        }
        ["alter", "table", ref rest @ ..] if drops_part(rest) => {
            Some(format!("dropped a column or partition of {}", real(names(rest))?))
        }
        ["alter", "table", name, "delete", ..] | ["delete", "from", name, ..] | ["delete", name, ..]
            if name != "from" && !is_narrowed(words) =>
        {
            let named = if name == "only" { names(&words[2..]) } else { vec![name] };
            Some(format!("deleted every row of {}", real(named)?))
        }
        ["update", ref rest @ ..] if rest.contains(&"set") && !is_narrowed(words) => {
            Some(format!("overwrote every row of {}", real(names(rest))?))
        }
        ["match", "(", _, ")", "detach", "delete", ..] => Some("deleted every node of the graph".into()),
        // A prefix that still runs the statement after it.
        ["explain", "analyze", verb, ..] if verb != "explain" => loss(&words[2..], throwaway),
        ["begin", verb, ..] if fits_any("drop truncate delete update alter", verb) => loss(&words[1..], throwaway),
        ["if" | "for" | "do" | "with", ref rest @ ..] => {
            let verbs = if words[0] == "with" { "delete" } else { "drop truncate delete" };
            loss(&rest[rest.iter().position(|word| fits_any(verbs, word))?..], throwaway)
        }
        _ => None,
    }
}

/// The comma-separated names at the start of `words`.
fn names<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let start = words.iter().position(|word| !fits_any("table if exists only", word)).unwrap_or(words.len());
    let mut names = Vec::new();
    for pair in words[start..].chunks(2) {
        names.push(pair[0]);
        if pair.get(1) != Some(&",") {
            break;
        }
    }
    names
}

/// Whether an `ALTER TABLE` drops something that holds data. The word `COLUMN` is optional.
fn drops_part(words: &[&str]) -> bool {
    let empty = "constraint default not index key primary foreign check identity expression trigger projection";
    words.windows(2).any(|pair| fits_any("drop truncate", pair[0]) && !fits_any(empty, pair[1]))
}

/// Whether a `DELETE` or `UPDATE` picks some rows rather than all.
fn is_narrowed(words: &[&str]) -> bool {
    let mut depth = 0usize;
    for (at, &word) in words.iter().enumerate() {
        match word {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            "limit" | "top" | "join" if depth == 0 => return true,
            "where" if depth == 0 => return !is_always_true(&words[at + 1..]),
            _ => {}
        }
    }
    false
}

fn is_always_true(condition: &[&str]) -> bool {
    let end = condition.iter().position(|word| *word == "returning").unwrap_or(condition.len());
    condition[..end].split(|word| *word == "or").any(|alternative| match *alternative {
        ["true" | "1"] | ["id", ">", "0"] | ["id", "is", "not", "null"] => true,
        [left, "=", right] => left == right && left != "'",
        _ => false,
    })
}

/// Splits `text` into statements, without comments and without the contents of strings.
fn statements(text: &str) -> Vec<Vec<Token>> {
    let mut statements = vec![];
    let mut current: Vec<Token> = vec![];
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let past = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let mut length = first.len_utf8();
        if rest.starts_with("--") || rest.starts_with("# ") || (current.is_empty() && matches!(first, '\\' | '.')) {
            length = past(1, "\n");
        } else if rest.starts_with("/*") {
            length = past(2, "*/");
        } else if first == '\'' {
            length = string_length(rest);
            let is_code = current.last().is_some_and(|word| fits_any("execute immediate sp_msforeachtable", word));
            if is_code {
                // Dynamic SQL: read on inside the string, and treat its end as the statement's end.
                statements.push(std::mem::take(&mut current));
                statements.push(rest[1..length].split([' ', '\'']).map(str::to_lowercase).collect());
            } else {
                current.push("'".into());
            }
        } else if rest.starts_with("$$") && current.first().is_none_or(|word| word != "do" && word != "end") {
            // The body of a function is stored, not run.
            length = past(2, "$$");
        } else if first == ';' {
            statements.push(std::mem::take(&mut current));
        } else if is_name_char(first) {
            length = name_length(rest);
            let name = rest[..length].replace(['"', '`', '[', ']'], "").to_lowercase();
            if name == "go" && rest[length..].starts_with(['\n', '\r']) {
                statements.push(std::mem::take(&mut current));
            } else {
                current.push(name);
            }
        } else {
            current.push(first.to_string());
        }
        rest = rest[length..].trim_start();
    }
    statements.push(current);
    statements
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || "_.#$@?{}\"`[]".contains(c)
}

/// The length of the name at the start of `text`, whose quoted parts may hold anything.
fn name_length(text: &str) -> usize {
    let mut quote = None;
    for (at, c) in text.char_indices() {
        match quote {
            Some(open) if c == open => quote = None,
            Some(_) => {}
            None if c == '"' || c == '`' => quote = Some(c),
            None if !is_name_char(c) => return at,
            None => {}
        }
    }
    text.len()
}

/// The length of the string literal at the start of `text`. A doubled quote reads as two literals, which is harmless.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        // Only MySQL escapes with a backslash, so one before a quote counts only in the middle of a word.
        if c == '\'' && !(escaped && text[at + 1..].starts_with(char::is_alphabetic)) {
            return at + 1;
        }
        escaped = c == '\\' && !escaped;
    }
    text.len()
}
