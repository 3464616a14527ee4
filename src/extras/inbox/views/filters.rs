//! The templates' own filters.

use std::fmt::Display;

use askama::{Template, Values, filters::Safe};

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% for part in parts %}{% if loop.index % 2 == 0 %}<code class="tick">{{ part }}</code>{% else %}{{ part }}{% endif %}{% endfor %}"#
)]
struct Ticked<'a> {
    parts: Vec<&'a str>,
}

/// Our own sentences put commands in backticks. They show as code, unless a command has backticks of its own.
#[askama::filter_fn]
pub fn ticks(sentence: impl Display, _: &dyn Values) -> askama::Result<Safe<String>> {
    let sentence = &*sentence.to_string();
    let parts: Vec<&str> = sentence.split('`').collect();
    Ticked { parts: if parts.len() == 3 { parts } else { vec![sentence] } }.render().map(Safe)
}
