//! Flows in the browser, with stand-ins for the agents.

use serde_json::json;

use super::browse;
use crate::flow_stage::{Stage, block, complete};

const SOURCE: &str = r#"import { agent, log, parallel, phase } from "git-foreman";
export const meta = {
  name: "doc-drift", description: "Fix the pages that the code contradicts",
  phases: [{ title: "Compare" }, { title: "Fix" }], inputSchema: { type: "object" },
};
export default async function run(args: { pages: string[] }) {
  phase("Compare");
  log(`Comparing ${args.pages.length} pages with the code`);
  const found = await parallel(args.pages.map((page, i) => () =>
    agent(`${page} may be stale. List what the code contradicts.`, { id: `compare-${i}`, label: page })));
  phase("Fix");
  await agent("Correct the listed statements.", { id: "fix", sandbox: "workspace-write", input: { found } });
  return { found };
}
"#;

#[test]
fn a_flow_is_approved_answered_and_followed_in_the_browser() {
    let stage = Stage::new();
    stage.flow("add --template deep-cr --args '{\"target\": \"HEAD\"}'").exits(0);
    for source in [SOURCE.replace("the listed", "all"), SOURCE.to_owned()] {
        stage.write("drift.ts", &source);
        stage
            .flow("add drift.ts --args '{\"pages\": [\"README.md\", \"limits.md\", \"api.md\", \"faq.md\"]}'")
            .exits(0);
    }
    let follow = json!({"enum": ["the code", "the page"], "description": "Which of the two is right"});
    let schema = json!({"type": "object", "properties": {"follow": follow}, "required": ["follow"]});
    let question = "limits.md allows 10 items in a cart, and src/cart.py allows 50.\nWhich should I follow?";
    stage.play("limits.md", json!([[{"call": "block", "args": {"question": question, "answerSchema": schema}}]]));
    stage.play("README.md", json!([[complete(json!({}))], [block("Again?")]]));
    stage.play("api.md", json!([[], [], []]));
    stage.play("faq.md", json!([[{"exit": 1}]]));
    stage.play("Correct", json!([[{"sh": "echo 50 >limits.md"}, complete(json!({}))]]));
    browse(&stage, "flows.js", "");
}
