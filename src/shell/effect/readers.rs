//! The programs that only read, and the options that change that.

use super::options_are_known;
use crate::shell::launch::{FD_RUNNERS, FIND_RUNNERS, FIND_WRITERS};
use crate::shell::{Args, Command, Word};
use crate::words::listed;

/// No argument makes these write.
const ALWAYS: &str = "cat ls head tail wc grep egrep fgrep echo printf pwd cd pushd popd true false : test [ [[ (( \
    which type whereis whoami id groups uname stat du df nl tac rev cut tr paste join comm cmp diff column fold fmt \
    expand od hexdump strings basename dirname realpath readlink seq sleep printenv ps pgrep lsof uptime free nproc \
    md5sum sha1sum sha256sum sha512sum shasum cksum jq expr zcat zgrep export unset set local declare typeset readonly \
    read shift exit return break continue wait trap let getconf locale tty netstat dir findstr ver chdir \
    get-childitem get-content get-item get-location get-command get-process get-date get-filehash set-location \
    push-location pop-location select-string select-object sort-object measure-object where-object foreach-object \
    format-table format-list out-string out-null write-output write-host test-path resolve-path join-path split-path \
    convertfrom-json convertto-json start-sleep";

/// Readers, with the options that make them write or run something. Long ones may be abbreviated.
const UNLESS: &[(&str, &str)] = &[
    ("rg", "--pre --hostname-bin"),
    ("sort", "-o --output --compress-program /o /O"),
    ("tree", "-o -R"),
    ("file", "-C --compile"),
    ("date", "-s --set"),
    ("base64", "-o --output"),
    ("yq", "-i --inplace --in-place -s --split-exp"),
    ("bat batcat", "--pager"),
    ("ag ack", "--pager"),
    ("fd fdfind", FD_RUNNERS),
];

/// Tools that only report when given nothing but a version flag.
const VERSIONED: &str =
    "node npm python python3 pip pip3 rustc ruby java gcc clang make docker uv tsc deno bun php cmake";

pub(super) fn only_reads(command: &Command) -> bool {
    let (program, words) = (command.program.as_str(), &command.args);
    if listed(ALWAYS, program) {
        // In `ForEach-Object Delete` and `$_.Delete()`, PowerShell calls a method.
        return program != "foreach-object" || words.is_empty();
    }
    if !options_are_known(words) {
        return false;
    }
    match program {
        "find" => !words.iter().any(|word| listed(FIND_WRITERS, &word.text) || listed(FIND_RUNNERS, &word.text)),
        "sed" | "gsed" => sed(words),
        "awk" | "gawk" | "mawk" => awk(words),
        // A second operand is the output.
        "uniq" | "xxd" => {
            let operands = Args::parse(words, "-f -s -w -l -g").operands;
            operands.len() < 2 && !operands.iter().any(|word| word.glob)
        }
        "env" | "hostname" => words.is_empty(),
        "command" => Args::leading(words, "").0.has("-v -V"),
        "tee" => Args::parse(words, "").operands.iter().all(|word| listed("/dev/null /dev/stderr", &word.text)),
        _ if listed(VERSIONED, program) => matches!(&words[..], [only] if only.text == "--version"),
        _ => UNLESS.iter().any(|(names, options)| listed(names, program) && !gives(words, options)),
    }
}

/// Whether any of `options` is given, in a cluster, in full or abbreviated.
pub(super) fn gives(words: &[Word], options: &str) -> bool {
    let args = Args::parse(words, "");
    let abbreviates = |name: &str| name.starts_with("--") && options.split(' ').any(|option| option.starts_with(name));
    args.has(options)
        || args.options.iter().any(|option| abbreviates(&option.name))
        || args.operands.iter().any(|word| listed(options, &word.text))
}

fn sed(words: &[Word]) -> bool {
    let args = Args::parse(words, "-e --expression");
    let mut scripts: Vec<&str> = args.values("-e --expression").collect();
    if scripts.is_empty() {
        scripts.extend(args.operand(0));
    }
    let harmless = "-n -e -E -r -s -u -z --quiet --silent --expression --regexp-extended";
    args.options.iter().all(|option| listed(harmless, &option.name))
        && words.iter().all(|word| word.known)
        && scripts.iter().all(|script| sed_script(script).is_some())
}

/// Accepts addresses, substitutions and the commands that only print. `w` and `e` are not among them.
fn sed_script(script: &str) -> Option<()> {
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '/' => skip_past(&mut chars, '/', true)?,
            's' | 'y' => {
                let delimiter = chars.next()?;
                skip_past(&mut chars, delimiter, c == 's')?;
                skip_past(&mut chars, delimiter, false)?;
                while chars.next_if(|flag| "gpiImM".contains(*flag)).is_some() {}
            }
            _ if c.is_ascii_digit() || " \t\n;,$!+~{}=pPdDqQnNgGhHxlI".contains(c) => {}
            _ => return None,
        }
    }
    Some(())
}

/// Implementations differ on a delimiter inside a pattern's brackets, so that is refused.
fn skip_past(chars: &mut impl Iterator<Item = char>, delimiter: char, is_pattern: bool) -> Option<()> {
    let mut in_brackets = false;
    loop {
        match chars.next()? {
            c if c == delimiter => return (!in_brackets).then_some(()),
            '\\' => drop(chars.next()),
            '[' => in_brackets = is_pattern,
            ']' => in_brackets = false,
            _ => {}
        }
    }
}

fn awk(words: &[Word]) -> bool {
    let (args, rest) = Args::leading(words, "-F -v");
    let Some(program) = rest.first().filter(|program| program.known) else { return false };
    let code = program.text.replace("||", "");
    // A `>` can only redirect after `print`; before any, it compares.
    let printing = code.find("print").map_or("", |at| &code[at..]).replace(">=", "");
    args.options.iter().all(|option| listed("-F -v", &option.name))
        && !printing.contains('>')
        && !code.contains(['|', '@'])
        && !code.contains("system")
}
