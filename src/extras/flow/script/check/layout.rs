//! The top level of a module: imports, then `meta`, then types and `run`.

use std::collections::HashMap;

use oxc::{
    ast::ast::{
        Declaration, ExportDefaultDeclaration, ExportDefaultDeclarationKind, Expression, ImportDeclaration,
        ImportDeclarationSpecifier, Program, Statement, VariableDeclaration,
    },
    semantic::SymbolId,
    span::Span,
};

use crate::extras::flow::script::{API_MODULES, diagnostic::Findings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Agent,
    Parallel,
    Pipeline,
    Phase,
    Log,
}

/// The API's functions by their bindings, whatever the module named those.
pub type Imports = HashMap<SymbolId, Api>;

#[derive(Default)]
pub struct Layout<'t, 'a> {
    pub imports: Imports,
    pub meta: Option<&'t Expression<'a>>,
}

const NAMES: &str = "agent, parallel, pipeline, phase and log";
const RUN: &str = "`export default async function run(args)`";

pub fn check<'t, 'a>(tree: &'t Program<'a>, findings: &mut Findings) -> Layout<'t, 'a> {
    let (mut layout, mut past_imports, mut has_run) = (Layout::default(), false, false);
    for statement in tree.body.iter().filter(|statement| !matches!(statement, Statement::EmptyStatement(_))) {
        if let Statement::ImportDeclaration(import) = statement {
            if past_imports {
                findings.error(statement, "imports must come first, before `meta`");
            }
            check_import(import, &mut layout.imports, findings);
            continue;
        }
        if let Some(declaration) = meta_declaration(statement) {
            if past_imports {
                findings.error(statement, "`export const meta` must be the first statement after the imports");
            }
            if !declaration.kind.is_const() || declaration.declarations.len() > 1 {
                findings.error(statement, "declare `meta` by itself, as `export const meta = { … }`");
            }
            layout.meta = declaration.declarations[0].init.as_ref();
        } else if let Statement::ExportDefaultDeclaration(export) = statement {
            if has_run {
                findings.error(statement, "a module has only one default export");
            }
            check_run(export, findings);
            has_run = true;
        } else if !is_type(statement) {
            let rule = "the top level holds only imports, `export const meta`, types, interfaces and `run`";
            findings.error(statement, format!("{rule}; move this inside run()"));
        }
        past_imports = true;
    }
    if layout.meta.is_none() {
        findings.error(&Span::default(), "`export const meta = { … }` is missing; it goes right after the imports");
    }
    if !has_run {
        findings.error(&Span::default(), format!("{RUN} is missing"));
    }
    layout
}

fn check_import(import: &ImportDeclaration, imports: &mut Imports, findings: &mut Findings) {
    let specifiers = || import.specifiers.iter().flatten();
    let is_type = |specifier: &ImportDeclarationSpecifier| matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type());
    if import.import_kind.is_type() || (specifiers().next().is_some() && specifiers().all(is_type)) {
        return;
    }
    let module = import.source.value.as_str();
    if !API_MODULES.contains(&module) {
        let rule = "values come only from \"wave-flow\" or \"git-foreman\"; for types, use `import type`";
        return findings.error(&import.source, format!("cannot import from {module:?}: {rule}"));
    }
    if import.phase.is_some() || import.with_clause.is_some() {
        findings.error(import, "the API is imported plainly, without a phase or attributes");
    }
    for specifier in specifiers().filter(|specifier| !is_type(specifier)) {
        let ImportDeclarationSpecifier::ImportSpecifier(named) = specifier else {
            findings.error(specifier, format!("import the API's functions by name: {NAMES}"));
            continue;
        };
        let api = match named.imported.name().as_str() {
            "agent" => Api::Agent,
            "parallel" => Api::Parallel,
            "pipeline" => Api::Pipeline,
            "phase" => Api::Phase,
            "log" => Api::Log,
            other => {
                findings.error(specifier, format!("{module:?} has no `{other}`; it exports only {NAMES}"));
                continue;
            }
        };
        imports.insert(named.local.symbol_id(), api);
    }
}

fn meta_declaration<'t, 'a>(statement: &'t Statement<'a>) -> Option<&'t VariableDeclaration<'a>> {
    let Statement::ExportDeclaration(export) = statement else { return None };
    let Declaration::VariableDeclaration(declaration) = &export.declaration else { return None };
    (declaration.declarations.first()?.id.get_binding_identifier()?.name == "meta").then_some(&**declaration)
}

fn check_run(export: &ExportDefaultDeclaration, findings: &mut Findings) {
    let ExportDefaultDeclarationKind::FunctionDeclaration(function) = &export.declaration else {
        return findings.error(export, format!("the default export must be {RUN}"));
    };
    let is_named_run = function.id.as_ref().is_some_and(|id| id.name == "run");
    if !is_named_run || !function.r#async || function.generator || function.body.is_none() {
        findings.error(export, format!("the default export must be {RUN}"));
    }
    if function.params.items.len() != 1 || function.params.rest.is_some() {
        findings.error(&*function.params, "run() takes exactly one parameter, the flow's arguments");
    }
}

fn is_type(statement: &Statement) -> bool {
    let declaration = match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        Statement::ExportNamedDeclaration(export) => return export.export_kind.is_type(),
        _ => statement.as_declaration(),
    };
    matches!(declaration, Some(Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_)))
}
