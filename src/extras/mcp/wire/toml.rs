//! Changing servers' command lines in Codex's settings, whose comments and formatting stay as they are.

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, TableLike, Value};

use super::{Decide, Edit};

pub fn edit(content: &str, decide: Decide) -> Result<String> {
    let source = content.trim_start_matches('\u{feff}');
    // The parser's own message quotes the line, which may hold a token.
    let invalid = |error: ::toml::de::Error| {
        let line = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default().matches('\n').count() + 1;
        anyhow::anyhow!("it is not valid TOML: line {line}: {}", error.message())
    };
    let settings: serde_json::Value = ::toml::from_str(source).map_err(invalid)?;
    let mut document: DocumentMut = source.parse().context("it is not valid TOML")?;
    let mut changed = false;
    let servers = document.as_table_mut().get_mut("mcp_servers").and_then(Item::as_table_like_mut);
    for (name, server) in servers.into_iter().flat_map(TableLike::iter_mut) {
        if let Some(server) = server.as_table_like_mut()
            && let Some(edit) = decide(name.get(), &settings["mcp_servers"][name.get()])
        {
            changed |= change(server, edit).is_some();
        }
    }
    if !changed {
        return Ok(content.to_owned());
    }
    let mut edited = document.to_string();
    if !source.ends_with('\n') && edited.ends_with('\n') {
        edited.pop();
    }
    if source.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(format!("{}{edited}", &content[..content.len() - source.len()]))
}

fn change(server: &mut dyn TableLike, edit: Edit) -> Option<()> {
    let mut replace_program = |program: String| {
        let command = server.get_mut("command")?.as_value_mut()?;
        let old = std::mem::replace(command, program.into());
        *command.decor_mut() = old.decor().clone();
        old.as_str().map(str::to_owned)
    };
    match edit {
        Edit::Prepend(mut wrapper) => {
            let program = replace_program(wrapper.remove(0))?;
            let arguments = server.entry("args").or_insert(toml_edit::value(Array::new())).as_array_mut()?;
            // Our first argument takes over the white space, such as a line break, that came before the old one.
            let lead = arguments.get_mut(0).map(|first| swap_prefix(first, " ")).unwrap_or_default();
            for (index, word) in wrapper.into_iter().chain([program]).enumerate() {
                arguments
                    .insert_formatted(index, Value::from(word).decorated(if index == 0 { &lead } else { " " }, ""));
            }
        }
        Edit::Strip(length, program) => {
            replace_program(program)?;
            let arguments = server.get_mut("args")?.as_array_mut()?;
            let lead = swap_prefix(arguments.get_mut(0)?, "");
            (0..length).for_each(|_| drop(arguments.remove(0)));
            match arguments.get_mut(0) {
                Some(first) => drop(swap_prefix(first, &lead)),
                None => drop(server.remove("args")),
            }
        }
    }
    Some(())
}

fn swap_prefix(value: &mut Value, prefix: &str) -> String {
    let old = value.decor().prefix().and_then(|old| old.as_str()).unwrap_or_default().to_owned();
    value.decor_mut().set_prefix(prefix);
    old
}
