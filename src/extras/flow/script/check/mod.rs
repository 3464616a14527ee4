//! The static checks. Nothing in the module is executed, and every error is reported, not just the first.

mod body;
mod layout;
mod literal;
mod meta;
mod nesting;
mod node;

use std::path::Path;

use oxc::{
    allocator::Allocator,
    ast::ast,
    codegen::{Codegen, CodegenOptions},
    diagnostics::OxcDiagnostic,
    parser::Parser,
    semantic::{Scoping, SemanticBuilder},
    span::{SourceType, Span},
    transformer::{TransformOptions, Transformer},
};

use super::{
    MAX_SOURCE_BYTES, Program, Report, contain::contained, diagnostic::Findings, program::Compiled, source::too_large,
};

/// Checks `source`. Diagnostics, and errors at run time, name it `file_name`.
pub fn check(file_name: &str, source: &str) -> Report {
    if source.len() > MAX_SOURCE_BYTES {
        return Report::refusal(file_name, too_large());
    }
    let (file, text) = (file_name.to_owned(), source.trim_start_matches('\u{feff}').to_owned());
    let work = move || {
        let mut findings = Findings::default();
        let program = analyse(&file, &text, &mut findings);
        Report { diagnostics: findings.into_diagnostics(&file, &text), program }
    };
    contained(source.len(), work).unwrap_or_else(|why| Report::refusal(file_name, format!("the module {why}")))
}

fn analyse(file: &str, source: &str, findings: &mut Findings) -> Option<Program> {
    let allocator = Allocator::default();
    let mut tree = parse(&allocator, source, findings)?;
    let built = SemanticBuilder::new_compiler().with_enum_eval(true).build(&tree);
    built.diagnostics.errors().for_each(|error| report(error, source, findings));
    let scoping = built.semantic.into_scoping();

    let layout = layout::check(&tree, findings);
    let declared = layout.meta.map(|literal| meta::check(literal, findings)).unwrap_or_default();
    let calls = body::check(&tree, &scoping, &layout.imports, declared.phases.as_deref(), findings);
    if findings.has_errors() {
        return None;
    }
    let compiled = strip_types(&allocator, file, &mut tree, scoping, findings)?;
    Some(Program { meta: declared.meta?, calls, compiled })
}

/// `None` if there is no tree that can be walked.
fn parse<'a>(allocator: &'a Allocator, source: &'a str, findings: &mut Findings) -> Option<ast::Program<'a>> {
    if !nesting::brackets_are_shallow(source, findings) {
        return None;
    }
    let parsed = Parser::new(allocator, source, SourceType::ts().with_module(true)).parse();
    parsed.diagnostics.errors().for_each(|error| report(error, source, findings));
    if parsed.panicked && !findings.has_errors() {
        findings.error(&Span::default(), "the source does not parse as TypeScript");
    }
    (!parsed.panicked && nesting::tree_is_shallow(&parsed.program, findings)).then_some(parsed.program)
}

fn strip_types<'a>(
    allocator: &'a Allocator,
    file: &str,
    tree: &mut ast::Program<'a>,
    scoping: Scoping,
    findings: &mut Findings,
) -> Option<Compiled> {
    let path = Path::new("flow.ts");
    let stripped = Transformer::new(allocator, path, &TransformOptions::default()).build_with_scoping(scoping, tree);
    stripped.diagnostics.errors().for_each(|error| report(error, tree.source_text, findings));
    if findings.has_errors() {
        return None;
    }
    let options = CodegenOptions { source_map_path: Some(path.to_owned()), ..CodegenOptions::default() };
    let printed = Codegen::new().with_options(options).build(tree);
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    let map = tokens.map(|at| ((at.get_dst_line(), at.get_dst_col()), (at.get_src_line(), at.get_src_col()))).collect();
    Some(Compiled { file: file.to_owned(), code: printed.code, map })
}

/// Passes on one of oxc's errors.
fn report(error: &OxcDiagnostic, source: &str, findings: &mut Findings) {
    let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    let span = label.map(|label| label.span()).unwrap_or_default();
    let mut message = error.message.to_string();
    if let Some((typed, ascii)) = lookalike(source, span) {
        message += &format!("; use ASCII punctuation in code: {ascii} in place of {typed}");
    }
    findings.error(&span, message);
}

/// A curly quote or full-width mark that `span` starts or ends with, and the character that was meant.
fn lookalike(source: &str, span: Span) -> Option<(char, char)> {
    let ascii = |c: char| match c {
        '“' | '”' | '„' | '«' | '»' | '「' | '」' => Some('"'),
        '‘' | '’' | '‚' => Some('\''),
        '、' => Some(','),
        '。' => Some('.'),
        '【' => Some('['),
        '】' => Some(']'),
        '–' | '—' | '−' => Some('-'),
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).filter(char::is_ascii_punctuation),
        _ => None,
    };
    let text = source.get(span.start as usize..)?;
    // A string that a curly quote was meant to close runs on to the end of its line.
    let reach = if text.starts_with(['"', '\'']) { span.size() as usize } else { 1 };
    let mut near = text.char_indices().take_while(|(at, _)| *at < reach);
    near.find_map(|(_, c)| Some((c, ascii(c)?)))
}
