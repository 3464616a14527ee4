//! HTTP requests that delete data: `curl -X DELETE`, `gh api` and their kind.

use super::{names, sql, wording};
use crate::shell::Command;
use crate::words::any_case::fits_any;
use crate::words::listed;

/// Addresses of search engines, document stores and brokers, which hold data even on this machine.
const DATA_STORES: &str = "*:9200* *:9243* *:5984* *:6333* *:7700* *:8108* *:8983* *:8086* *:15672* *:8123* *elastic* \
    *opensearch* $es_* ${es_*";

/// Parts of a path whose deletion loses nothing that matters.
const TRIVIAL: &str = "scroll _pit _doc _alias _cache _tasks session sessions logout token cache caches label labels \
    comments reactions assignees requested_reviewers subscription starred following notifications lock locks reviews";

pub(super) fn loss(command: &Command) -> Option<String> {
    let is_api = listed("gh glab", &command.program) && command.args.first().is_some_and(|word| word.text == "api");
    if !is_api && !listed("curl wget http https xh invoke-restmethod invoke-webrequest", &command.program) {
        return None;
    }
    let args = command.options(
        "-X --request --method -method -uri --url -H --header -headers -d --data --data-binary --data-raw --json -u \
         --user -o --output -w -f -F -b -A -m --max-time --jq",
    );
    let mut operands = args.operands.iter().map(|word| word.text.as_str()).skip(usize::from(is_api)).peekable();
    let spoken = operands.next_if(|word| fits_any("delete post", word));
    let words = || command.args.iter().map(|word| word.text.as_str());
    // `-f` takes a value for `gh` and none for `curl`, so the method and address are also looked for in plain words.
    let deletes =
        spoken.or(args.value("-X --request --method -method")).is_some_and(|method| fits_any("delete", method))
            || words().zip(words().skip(1)).any(|(option, value)| option.ends_with('X') && value == "DELETE");
    let url = args
        .value("-uri --url")
        .or_else(|| words().find(|word| word.starts_with("http")))
        .or_else(|| operands.next())?;

    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = address.split('?').next().unwrap_or(address);
    let address = address.rsplit('@').next().unwrap_or(address);
    if address.contains(":8123") {
        return args.values("-d --data --data-binary --data-raw").flat_map(sql::losses).next();
    }
    let is_local = fits_any("localhost* 127.* 0.0.0.0* [::1]* :* $*", address) && !is_api;
    let is_trivial = names::parts(address).skip(1).any(|part| fits_any(TRIVIAL, part) || names::is_test_database(part));
    let matters = fits_any(DATA_STORES, address) || !(is_local || fits_any("httpbin.* jsonplaceholder.*", address));
    ((deletes && matters && !is_trivial) || address.ends_with("/_delete_by_query"))
        .then(|| format!("deleted data at {}", wording::shorten(address)))
}
