//! PowerShell's aliases.

use crate::shell::{Dialect, Word};
use crate::words::listed;

const ALIASES: &[(&str, &str)] = &[
    ("remove-item", "rm ri del erase rd rmdir"),
    ("get-childitem", "ls dir gci"),
    ("get-content", "cat gc type"),
    ("get-item", "gi"),
    ("set-location", "cd chdir sl"),
    ("get-location", "pwd gl"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("copy-item", "cp copy cpi"),
    ("move-item", "mv move mi"),
    ("rename-item", "ren rni"),
    ("new-item", "ni"),
    ("clear-content", "clc"),
    ("add-content", "ac"),
    ("write-output", "echo write"),
    ("select-string", "sls"),
    ("select-object", "select"),
    ("where-object", "where ?"),
    ("foreach-object", "foreach %"),
    ("sort-object", "sort"),
    ("measure-object", "measure"),
    ("tee-object", "tee"),
    ("format-table", "ft"),
    ("format-list", "fl"),
    ("invoke-expression", "iex"),
    ("invoke-webrequest", "iwr"),
    ("invoke-restmethod", "irm"),
    ("stop-process", "kill spps"),
    ("get-process", "ps gps"),
    ("start-sleep", "sleep"),
];

/// The cmdlet that `program` stands for, unless its arguments show that the Unix or cmd program is meant.
pub(in crate::shell) fn resolve_alias(dialect: Dialect, program: String, args: &[Word]) -> String {
    let foreign = |word: &Word| listed("-rf -fr -Rf -la -al --recursive --force /s /S /q /Q", &word.text);
    if dialect != Dialect::PowerShell || args.iter().any(foreign) {
        return program;
    }
    ALIASES.iter().find(|(_, aliases)| listed(aliases, &program)).map_or(program, |(cmdlet, _)| (*cmdlet).to_owned())
}
