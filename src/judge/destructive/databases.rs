//! Finds the statements that a database client or a console is given, and what they lose.

use super::earlier::Earlier;
use super::{listing, names, sql, tools};
use crate::shell::{Command, Input, Place, Script, Word};
use crate::words::any_case::{fits, fits_any};
use crate::words::{entries, listed};

/// Programs that take SQL in an argument or on their input.
const SQL_CLIENTS: &str = "sql psql pgcli mysql mysqlsh mariadb mycli sqlite3 sqlite litecli sqlite-utils duckdb \
    sqlcmd invoke-sqlcmd osql isql mssql-cli sqlplus clickhouse clickhouse-client cockroach cqlsh ysqlsh snowsql \
    trino presto hive beeline spark-sql impala-shell usql vsql db2 cypher-shell influx dolt surreal";

/// Programs that do so only under one of [`SQL_SUBCOMMANDS`].
const SQL_HOSTS: &str = "bq snow wrangler turso prisma supabase wp drush heroku fly flyctl pscale railway aws gcloud \
    rails manage.py artisan console databricks";
const SQL_SUBCOMMANDS: &str = "query sql execute shell connect psql pg:psql db dbconsole dbshell sql:query sqlq \
    execute-statement execute-sql start-query-execution ddl dbal:run-sql doctrine:query:sql";

/// Programs that take code which can reach a database.
const CONSOLES: &str =
    "mongo mongosh rails manage.py django-admin artisan flask python python3* node tsx ts-node bun ruby";

/// Calls that empty a table, a collection or a store, written without spaces or the contents of strings.
const EMPTYING_CALLS: &str = ".drop() .dropDatabase( .drop_database( .drop_collection( .dropCollection( .deleteMany() \
    .deleteMany({}) .delete_many({}) .remove({}) .updateMany({},{$unset .drop_all( .all().delete() .delete_all \
    .destroy_all ::truncate() ->truncate() ::query()->delete() .flushall( .flushdb( .flushAll( .flushDb( \
    .sync({force:true})";

pub(super) fn loss(script: &Script, command: &Command, earlier: &Earlier) -> Option<String> {
    let program = tools::name(command);
    let has_word = |words: &str| command.args.iter().any(|word| listed(words, &word.text));
    let texts = || {
        let input = input(script, command, earlier);
        let files = command.args.iter().filter_map(|word| earlier.text_of(&word.place)).map(str::to_owned);
        command.args.iter().map(|word| value_in(&word.text).to_owned()).chain(input).chain(files)
    };
    if listed("redis-cli valkey-cli keydb-cli", program) {
        return redis(script, command, &input(script, command, earlier).unwrap_or_default());
    }
    let takes_sql = listed(SQL_CLIENTS, program) || (listed(SQL_HOSTS, program) && has_word(SQL_SUBCOMMANDS));
    let takes_code = fits_any(CONSOLES, program);
    if !(takes_sql || takes_code) || is_throwaway(command, earlier) {
        return None;
    }
    // Statements given one to an option share a session, and so a transaction.
    let mut lost = if takes_sql { sql::losses(&texts().collect::<Vec<_>>().join("\n;")) } else { Vec::new() };
    if takes_sql && runs_generated_drops(script, command) {
        lost.push("dropped or emptied every table that a query listed".into());
    }
    if takes_code && texts().any(|code| empties_store(&code)) {
        lost.push("dropped or emptied a database, table or collection".into());
    }
    let more = lost.len().saturating_sub(1);
    lost.into_iter().next().map(|first| if more == 0 { first } else { format!("{first}, and {more} more like it") })
}

/// Whether the client is fed statements that a query builds, as in `SELECT 'DROP TABLE ' || name`.
fn runs_generated_drops(script: &Script, command: &Command) -> bool {
    let Input::Pipe(source) = command.stdin else { return false };
    let queries = listing::upstream(script, source).filter(|query| listed(SQL_CLIENTS, &query.program));
    queries
        .flat_map(|query| &query.args)
        .any(|word| ["*'drop table*", "*'truncate *"].iter().any(|built| fits(built, &word.text)))
}

/// The value in `--command=VALUE` or `-eVALUE`, or else the whole word.
fn value_in(word: &str) -> &str {
    match word.split_once('=') {
        Some((name, value)) if name.starts_with('-') && !name.contains(char::is_whitespace) => value,
        _ if word.starts_with('-') && !word.starts_with("--") && word.contains(' ') => word.get(2..).unwrap_or(word),
        _ => word,
    }
}

/// The text on a command's input, if the line spells it out. `docker exec -i` and `ssh` pass theirs on.
fn input(script: &Script, command: &Command, earlier: &Earlier) -> Option<String> {
    let outer = command.parent.and_then(|parent| script.commands.get(parent));
    let outer = outer.filter(|outer| command.stdin == Input::None && outer.host != command.host);
    let command = outer.unwrap_or(command);
    let from_file = || match &command.stdin {
        Input::File(file) => earlier.text_of(&file.place),
        _ => script.feeder(command)?.args.iter().find_map(|word| earlier.text_of(&word.place)),
    };
    command.input.as_ref().map(|word| word.text.as_str()).or_else(from_file).map(str::to_owned)
}

/// Whether the database is in memory, in a temporary directory, made by this line or meant for tests.
fn is_throwaway(command: &Command, earlier: &Earlier) -> bool {
    let is_scratch_name = |name: &str| {
        let name = names::base_name(name.split('?').next().unwrap_or(name));
        names::is_test_database(name) || earlier.named(name)
    };
    let is_scratch_file = |file: &Word| {
        matches!(file.place, Place::Temp(_))
            || earlier.made(&file.place)
            || earlier.made_on_another_line(&file.place)
            || is_scratch_name(&file.text)
    };
    match command.program.as_str() {
        "sqlite3" | "sqlite" | "litecli" | "duckdb" => {
            let args = command.options("-cmd -c -s -init -separator -newline -nullvalue");
            let is_empty = |file: &Word| matches!(file.text.as_str(), "" | ":memory:");
            args.has("-readonly --readonly")
                || args.operands.first().is_none_or(|file| is_empty(file) || is_scratch_file(file))
        }
        "psql" | "pgcli" | "mysql" | "mariadb" | "mycli" | "mongo" | "mongosh" => {
            let args = command
                .options("-c --command -e --execute --eval -d --dbname -D --database -h --host -U -u --user -P -f -v");
            args.value("-d --dbname -D --database").or(args.operand(0)).is_some_and(is_scratch_name)
        }
        "clickhouse" => command.args.first().is_some_and(|word| word.text == "local"),
        _ => tools::in_test_environment(command) || opens_scratch_database(command),
    }
}

fn opens_scratch_database(program: &Command) -> bool {
    let signs = [
        ":memory:",
        "'sqlite://'",
        "\"sqlite://\"",
        "duckdb.connect()",
        "connect('/tmp/",
        "connect(\"/tmp/",
        ":////tmp/",
        "tempfile.",
    ];
    program.args.iter().chain(&program.input).any(|code| signs.iter().any(|sign| code.text.contains(sign)))
}

fn empties_store(code: &str) -> bool {
    bare_code(code).split([';', '\n']).any(|statement| {
        let is_narrowed = statement.contains("where(") || statement.contains("find(") || statement.contains("find_by");
        let is_scratch = statement.split('.').any(|name| names::is_scratch(name) && !name.contains('('));
        !is_narrowed && !is_scratch && entries(EMPTYING_CALLS).any(|call| statement.contains(call))
    })
}

/// `code` without blanks, comments or the contents of strings.
fn bare_code(code: &str) -> String {
    let mut bare = String::new();
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote));
        rest = if let Some(quote) = quote {
            bare.push('"');
            let body = &rest[quote.len()..];
            let end = body.match_indices(quote).find(|(at, _)| !body[..*at].ends_with('\\'));
            end.map_or("", |(at, _)| &body[at + quote.len()..])
        } else if first == '#' || rest.starts_with("//") {
            rest.find('\n').map_or("", |at| &rest[at..])
        } else {
            bare.extend((first != ' ').then_some(first));
            &rest[first.len_utf8()..]
        };
    }
    bare
}

fn redis(script: &Script, command: &Command, input: &str) -> Option<String> {
    let args = command.options("-h -p -a -n -u -s --user --pass --pattern --cluster");
    let verb = args.operand(usize::from(args.has("--cluster"))).unwrap_or_default();
    let flushes = |verb: &str| fits_any("flushall flushdb", verb);
    if flushes(verb) || input.lines().filter_map(|line| line.split_whitespace().next()).any(flushes) {
        return Some("flushed a Redis database".into());
    }
    let scripted = |lua: &str| fits_any("*'flush* *'del'*'keys'* *'keys'*'del'*", &lua.replace('"', "'"));
    let by_script = fits_any("eval", verb) && args.operand(1).is_some_and(scripted);
    // One key is a small, deliberate change. A listing of keys is a sweep, unless they are a cache's.
    let listing = args.operands.iter().find_map(|word| word.fed_by).filter(|_| fits_any("del unlink", verb));
    let by_listing = listing.is_some_and(|source| {
        let mut words = listing::upstream(script, source).flat_map(|command| &command.args);
        !words.any(|word| word.text.contains('*') && fits_any("*cache* test* tmp* *lock* rate*", &word.text))
    });
    (by_script || by_listing).then(|| "deleted every matching Redis key".into())
}
