//! Recognises lines that are plainly PowerShell or cmd.

use crate::shell::Dialect;
use crate::words::any_case::listed;

const VERBS: &str = "get set new remove clear copy move rename select where foreach sort measure format out write \
    test invoke start stop restart add join split resolve push pop import export convertto convertfrom expand \
    compress tee compare group initialize reset update install uninstall disable enable wait";
/// Nouns that no Unix program shares, so that `add-apt-repository` and `update-grub` stay what they are.
const NOUNS: &str = "item itemproperty childitem content object string location path host output process service \
    file null expression webrequest restmethod volume disk partition recyclebin table list archive sqlcmd pester";

/// Whether `name` has the shape of a cmdlet's, in any case.
pub(in crate::shell) fn is_cmdlet(name: &str) -> bool {
    name.split_once('-').is_some_and(|(verb, noun)| {
        !noun.is_empty() && noun.bytes().all(|byte| byte.is_ascii_alphanumeric()) && listed(VERBS, verb)
    })
}

/// The dialect that the unquoted words of the line's commands point to.
pub(in crate::shell) fn dialect_of(line: &str) -> Dialect {
    let mut dialect = Dialect::Posix;
    let mut program = None;
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            // What follows a here-document's operator may be any text at all.
            '<' if rest.starts_with("<<") => break,
            '\'' | '"' => quoted_length(rest, first),
            '\\' if rest.starts_with("\\\n") => 2,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            ';' | '|' | '&' | '\n' | '(' | '{' => {
                program = None;
                1
            }
            ' ' | '\t' | '\r' | '<' => 1,
            _ => {
                let word = &rest[..rest.find(|c| " \t\r\n;|&(<'\"".contains(c)).unwrap_or(rest.len())];
                if program.is_none() && is_assignment(rest) {
                    return Dialect::PowerShell;
                }
                match hint(program, word) {
                    Dialect::PowerShell => return Dialect::PowerShell,
                    Dialect::Cmd => dialect = Dialect::Cmd,
                    Dialect::Posix => {}
                }
                program.get_or_insert(word);
                let escapes_quote = word.ends_with('\\') && rest[word.len()..].starts_with(['\'', '"']);
                word.len() + usize::from(escapes_quote)
            }
        };
        rest = &rest[length..];
    }
    dialect
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let closes = |&(_, c): &(usize, char)| {
        let closes = c == quote && !escaped;
        escaped = !escaped && c == '\\' && quote == '"';
        closes
    };
    text.char_indices().skip(1).find(closes).map_or(text.len(), |(at, _)| at + 1)
}

fn hint(program: Option<&str>, word: &str) -> Dialect {
    let Some(program) = program else {
        let capitals = |part: &str| part.starts_with(|c: char| c.is_ascii_uppercase());
        let plain = |noun: &str| (capitals(word) && capitals(noun)) || listed(NOUNS, noun);
        return match word.split_once('-') {
            Some((_, noun)) if is_cmdlet(word) && plain(noun) => Dialect::PowerShell,
            _ if is_environment(word) || word.starts_with(".\\") || super::windows::is_delete(word) => {
                Dialect::PowerShell
            }
            _ if listed("del erase rd xcopy robocopy @echo", word) => Dialect::Cmd,
            _ => Dialect::Posix,
        };
    };
    let switches = word.starts_with('/') && word.split('/').skip(1).all(|switch| switch.len() == 1);
    let has_aliases = || listed("rm ri del erase rd rmdir ls dir gci cp copy mv move", program);
    if (is_environment(word) && !listed("powershell pwsh powershell.exe pwsh.exe", program))
        || (word.starts_with('-') && listed("-recurse -force -literalpath -whatif -fo", word) && has_aliases())
    {
        Dialect::PowerShell
    } else if (switches && listed("rmdir dir copy move cd for", program))
        || (word == "exist" && program.eq_ignore_ascii_case("if"))
        || (word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.contains(':') && listed("format", program))
    {
        Dialect::Cmd
    } else {
        Dialect::Posix
    }
}

/// Whether `code` starts with `$name =`.
fn is_assignment(code: &str) -> bool {
    let after_name = code.strip_prefix('$').map(|rest| rest.trim_start_matches(super::words::is_name_char));
    after_name.is_some_and(|rest| rest.starts_with(" = ") || rest.starts_with('='))
}

fn is_environment(word: &str) -> bool {
    word.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("$env:"))
}
