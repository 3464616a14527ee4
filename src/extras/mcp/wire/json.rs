//! Changing servers' command lines in JSON settings, whose comments and formatting stay as they are.

use anyhow::Result;
use jsonc_parser::{
    cst::{CstArray, CstObject},
    json,
};

use super::{Decide, Edit};
use crate::install::settings;

pub fn edit(content: &str, sections: &[Vec<String>], decide: Decide) -> Result<String> {
    let (bom, root) = settings::parse(content)?;
    let section =
        |path: &Vec<String>| path.iter().try_fold(root.object_value()?, |object, name| object.object_value(name));
    for entry in sections.iter().filter_map(section).flat_map(|servers| servers.properties()) {
        if let Some((name, server)) = entry.decoded_name().zip(entry.object_value())
            && let Some(edit) = decide(&name, &server.to_serde_value().unwrap_or_default())
        {
            change(&server, edit);
        }
    }
    Ok(format!("{bom}{root}"))
}

fn change(server: &CstObject, edit: Edit) -> Option<()> {
    let command = server.get("command")?;
    match (command.array_value(), edit) {
        (Some(words), Edit::Prepend(wrapper)) => prepend(&words, wrapper),
        (Some(words), Edit::Strip(length, _)) => strip(&words, length),
        (None, Edit::Prepend(mut wrapper)) => {
            wrapper.push(command.value()?.as_string_lit()?.decoded_value().ok()?);
            command.set_value(wrapper.remove(0).into());
            let added = || server.insert(command.property_index() + 1, "args", json!([])).array_value();
            prepend(&server.array_value("args").or_else(added)?, wrapper);
        }
        (None, Edit::Strip(length, program)) => {
            command.set_value(program.into());
            let arguments = server.get("args")?;
            match arguments.array_value()? {
                words if words.elements().len() == length => arguments.remove(),
                words => strip(&words, length),
            }
        }
    }
    Some(())
}

fn prepend(list: &CstArray, words: Vec<String>) {
    for (index, word) in words.into_iter().enumerate() {
        list.insert(index, word.into());
    }
}

fn strip(list: &CstArray, length: usize) {
    let padding = || list.children().get(1)?.as_whitespace();
    let padded = padding().is_some();
    list.elements().into_iter().take(length).for_each(|word| word.remove());
    // The space after our last comma is ours too.
    if let Some(space) = padding().filter(|_| !padded) {
        space.remove();
    }
}
