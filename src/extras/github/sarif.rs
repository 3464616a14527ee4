//! SARIF 2.1.0, with what GitHub's code scanning requires of it.

use serde_json::{Value, json};

use super::{notice::Notice, url_encoded};
use crate::{
    model::{Oid, Rule},
    repo::Repo,
    review::markdown::inert,
    store::team::ROSTER,
    text,
};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

/// Code scanning rejects a whole log for one result with no file, so what concerns no file is shown on one of these.
const ANCHORS: [&str; 3] = [ROSTER, "README.md", ".gitignore"];

/// A file of `commit` on which to show what concerns no file.
pub fn anchor(repo: &Repo, commit: Option<Oid>) -> Option<&'static str> {
    let tree = repo.objects.tree_of(commit).ok()?;
    ANCHORS.into_iter().find(|path| repo.objects.version_at(tree, path).is_ok_and(|version| version.is_some()))
}

pub fn log(notices: &[Notice], anchor: Option<&str>) -> String {
    let mut ids: Vec<&str> = notices.iter().map(|notice| notice.rule.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();
    let rules: Vec<Value> = ids.iter().map(|id| rule(id)).collect();
    let results: Vec<Value> =
        notices.iter().map(|notice| result(notice, ids.partition_point(|id| **id < *notice.rule), anchor)).collect();
    let driver = json!({"name": "git-foreman", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let log =
        json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]});
    format!("{log:#}\n")
}

fn rule(id: &str) -> Value {
    let summary = json!({"text": id.parse().map_or("The gate refuses this change", Rule::summary)});
    json!({"id": id, "shortDescription": summary, "fullDescription": summary, "help": summary})
}

fn result(notice: &Notice, rule_index: usize, anchor: Option<&str>) -> Value {
    let mut result = json!({
        "ruleId": notice.rule,
        "ruleIndex": rule_index,
        "level": notice.graded(["note", "warning", "error"]),
        // Even plain text may embed a link, as `[text](target)`.
        "message": {"text": inert(&notice.message).replace("](", "] (")},
        "partialFingerprints": {"foremanFinding/v1": notice.key},
        "properties": {"severity": notice.level},
    });
    if let Some((path, line)) = notice.place.clone().or_else(|| Some((anchor?.to_owned(), 1))) {
        let file = json!({"uri": url_encoded(&text::path_from_text(&path)), "uriBaseId": "%SRCROOT%"});
        result["locations"] = json!([{"physicalLocation": {"artifactLocation": file, "region": {"startLine": line}}}]);
    }
    if let Some(session) = &notice.session {
        result["properties"]["session"] = json!(session);
    }
    if notice.accepted {
        result["suppressions"] = json!([{"kind": "external"}]);
    }
    result
}
