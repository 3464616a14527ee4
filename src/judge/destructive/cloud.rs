//! Cloud and hosting CLIs, read by their common grammar: some nouns, then a verb.
//!
//! These tools have thousands of commands and add more every week. So a deleting verb counts unless its noun is
//! known to hold nothing.

use super::{tools, wording};
use crate::shell::Command;
use crate::words::any_case::fits_any;
use crate::words::listed;

const PROGRAMS: &str = "aws gcloud az oci ibmcloud aliyun doctl linode-cli hcloud scw vultr-cli exo civo openstack yc \
    heroku fly flyctl railway render vercel vc netlify ntl wrangler firebase supabase neon neonctl pscale turso atlas \
    upstash convex databricks snow cf koyeb scalingo clever platform upsun aptible modal ccloud avn astra dbt-cloud \
    kinsta terminus algolia pc pinecone rosa ocm";

/// Options that take no value and may come before the verb.
const SWITCHES: &str = "-q --quiet -y --yes --force --debug --verbose --json --no-*";

const DELETING: &str = "delete destroy terminate purge remove rm del drop wipe erase down reset-database teardown \
    flush truncate";

/// Verbs after which the remaining words are names, whatever they spell.
const OTHER_VERBS: &str = "list ls describe get show create add update set put deploy logs log tail run exec execute \
    ssh console status info view search help find wait cp sync upload download invoke start stop restart open query \
    submit publish send";

/// Nouns that stand for settings, links or local state, which are easy to make again.
const SLIGHT: &str = "tag tags tagging label labels annotation* metadata config configurations context contexts alias \
    aliases profile auth login session cache component components extension extensions plugin plugins message \
    alarm alarms policy policies permission binding role-assignment assignment member membership rule rules \
    firewall-rule* access-key ssh-key* token tokens lock env variable variables appsettings webhook* subscription \
    change-set invalidation cors lifecycle concurrency item entity endpoint local cli";

pub(super) fn loss(command: &Command) -> Option<String> {
    let program = command.program.as_str();
    if fits_any("remove-az* remove-s3* remove-ec2* remove-rds* remove-ddb* remove-cfn*", program) {
        return (!fits_any("*tag *lock *context *assignment *rule*", program)).then(|| describe(program, &[]));
    }
    if !listed(PROGRAMS, program) || command.args.iter().any(|word| word.text == "help") {
        return None;
    }
    let mut said: Vec<&str> = Vec::new();
    let mut after_option = false;
    for word in command.args.iter().map(|word| word.text.as_str()) {
        let takes_value = tools::may_take_value(word) && !fits_any(SWITCHES, word);
        if std::mem::replace(&mut after_option, takes_value) || word.starts_with('-') {
            continue;
        }
        // `gcloud run` is a product, and `apps:destroy` is a noun and a verb in one word.
        let is_product = said.iter().all(|word| listed("alpha beta", word)) && listed("aws gcloud az", program);
        said.push(word);
        let parts: Vec<&str> = word.split([':', '-']).collect();
        let verb =
            if word.contains(':') { word.rsplit(':').next().and_then(|last| last.split('-').next()) } else { None };
        let verb =
            verb.or_else(|| parts.iter().copied().find(|part| !listed("batch bulk force admin", part))).unwrap_or(word);
        if is_product {
            continue;
        }
        if listed(DELETING, verb) || listed("schedule-key-deletion deregister-image close-account", word) {
            // The noun is in the verb's own word, as in `delete-bucket-policy`, or else just before it.
            let nouns = if parts.len() > 1 { word } else { said.iter().rev().nth(1).copied().unwrap_or_default() };
            return (!is_slight(nouns) && !is_local(program, verb, command)).then(|| describe(program, &said));
        }
        if listed(OTHER_VERBS, verb) || program == "aws" {
            return None;
        }
    }
    None
}

/// Whether the last noun of `delete-bucket-policy`, `config:remove` or `ssh-key` is slight.
fn is_slight(word: &str) -> bool {
    let nouns = word.rsplit_once(':').map_or(word, |(nouns, _)| nouns);
    let endings = nouns.match_indices(['-', ':']).map(|(at, _)| &nouns[at + 1..]);
    std::iter::once(nouns).chain(endings).any(|noun| fits_any(SLIGHT, noun))
}

/// Whether the verb acts on an emulator, or means something milder to this tool.
fn is_local(program: &str, verb: &str, command: &Command) -> bool {
    let is_emulated =
        |text: &str| text == "--local" || fits_any("*localhost:4566* *localhost:8000* *127.0.0.1:4566*", text);
    command.args.iter().any(|word| is_emulated(&word.text))
        || (verb == "remove" && program == "aws")
        || (verb == "down" && program != "railway")
        || (verb == "purge" && command.args.iter().any(|word| listed("cdn afd", &word.text)))
}

fn describe(program: &str, said: &[&str]) -> String {
    let command = [&[program], said].concat().join(" ");
    format!("deleted hosted resources with `{}`", wording::shorten(&command))
}
