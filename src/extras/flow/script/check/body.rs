//! Checks the code of a module: how it uses the API, and which globals it names.

use std::collections::HashMap;

use oxc::{
    allocator::Allocator,
    ast::{
        AstKind,
        ast::{
            Argument, CallExpression, Expression, IdentifierReference, MemberExpression, Program, RegExpLiteral, TSType,
        },
    },
    ast_visit::{Visit, walk},
    regular_expression::LiteralParser,
    semantic::Scoping,
};

use super::{
    layout::{Api, Imports},
    literal,
    nesting::MAX_BRACKETS,
    node,
};
use crate::extras::flow::script::{
    CallSite, NodeId,
    diagnostic::{Cursor, Findings},
    is_global,
    run::undeclared_phase,
};

/// Returns the `agent()` calls. `phases` is `None` if `meta` does not say what they are.
pub fn check(
    tree: &Program,
    scoping: &Scoping,
    imports: &Imports,
    phases: Option<&[String]>,
    findings: &mut Findings,
) -> Vec<CallSite> {
    let mut body = Body {
        scoping,
        imports,
        phases,
        findings,
        cursor: Cursor::new(tree.source_text),
        calls: Vec::new(),
        first_use: HashMap::new(),
        functions: 0,
        fan_out: None,
    };
    body.visit_program(tree);
    body.calls
}

struct Body<'c> {
    scoping: &'c Scoping,
    imports: &'c Imports,
    phases: Option<&'c [String]>,
    findings: &'c mut Findings,
    cursor: Cursor<'c>,
    calls: Vec<CallSite>,
    /// The line on which each literal id first appears.
    first_use: HashMap<String, usize>,
    /// How many functions enclose the walk.
    functions: usize,
    /// How many enclose the outermost `parallel()` or `pipeline()` whose arguments it is in. Any more are tasks.
    fan_out: Option<usize>,
}

impl Body<'_> {
    fn imported(&self, name: &IdentifierReference) -> Option<Api> {
        self.imports.get(&self.scoping.get_reference(name.reference_id()).symbol_id()?).copied()
    }

    fn called(&self, call: &CallExpression) -> Option<Api> {
        self.imported(call.callee.get_identifier_reference()?)
    }

    fn agent(&mut self, call: &CallExpression) {
        let (line, _) = self.cursor.advance(call.span.start);
        let Some(site) = node::check(call, line, self.findings) else { return };
        if let NodeId::Literal(id) = &site.id {
            match self.first_use.get(id) {
                Some(first) => self.findings.warn(
                    call,
                    format!("the id {id:?} is used twice, here and on line {first}; the run ends if both are reached"),
                ),
                None => drop(self.first_use.insert(id.clone(), line)),
            }
        }
        self.calls.push(site);
    }

    fn phase(&mut self, call: &CallExpression) {
        if self.fan_out.is_some_and(|outside| self.functions > outside) {
            self.findings
                .error(call, "phase() cannot be called inside a parallel task or pipeline stage; call it before");
        }
        if let Some(argument) = first_argument(call)
            && let (NodeId::Literal(title), Some(phases)) = (literal::string(argument), self.phases)
            && !phases.contains(&title)
        {
            self.findings.error(argument, undeclared_phase(&title, phases));
        }
    }

    fn parallel(&mut self, call: &CallExpression) {
        let entries = match first_argument(call).map(Expression::get_inner_expression) {
            Some(Expression::ArrayExpression(array)) => {
                array.elements.iter().filter_map(|element| element.as_expression()).collect()
            }
            Some(Expression::CallExpression(made)) => Vec::from_iter(mapped_to(made)),
            _ => Vec::new(),
        };
        for entry in entries {
            if self.is_no_function(entry) {
                self.findings.error(entry, "parallel() takes functions, which it starts itself; write `() => …`");
            }
        }
    }

    /// Whether the source alone shows that `entry` is not a function.
    fn is_no_function(&self, entry: &Expression) -> bool {
        match entry.get_inner_expression() {
            Expression::CallExpression(call) => self.called(call).is_some(),
            Expression::AwaitExpression(awaited) => self.is_no_function(&awaited.argument),
            Expression::ObjectExpression(_)
            | Expression::ArrayExpression(_)
            | Expression::TemplateLiteral(_)
            | Expression::BinaryExpression(_)
            | Expression::UnaryExpression(_) => true,
            other => other.is_literal(),
        }
    }

    /// Checks a regular expression. The parser could, but would recurse into its groups to any depth.
    fn pattern(&mut self, literal: &RegExpLiteral) {
        let (pattern, flags) = (literal.regex.pattern.text.as_str(), literal.regex.flags.to_string());
        if pattern.matches(['(', '[']).count() > MAX_BRACKETS {
            self.findings.error(literal, format!("a regular expression has at most {MAX_BRACKETS} groups; split it"));
        } else if let Err(error) =
            LiteralParser::new(&Allocator::default(), pattern, Some(&flags), Default::default()).parse()
        {
            self.findings.error(literal, error.message.to_string());
        }
    }

    fn global(&mut self, name: &IdentifierReference) {
        let advice = match name.name.as_str() {
            "Date" => return self.findings.warn(name, breaks_resume("Date")),
            "eval" => return self.findings.warn(name, "`eval` runs code that these checks and the user do not see"),
            known if is_global(known) || known == "arguments" => return,
            "agent" | "parallel" | "pipeline" | "phase" | "log" => "import it from \"git-foreman\"",
            "console" => "use log()",
            _ => "a script has only ECMAScript's globals, and no files, network, timers or process",
        };
        self.findings.error(name, format!("`{}` is not defined; {advice}", name.name));
    }
}

impl<'a> Visit<'a> for Body<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions += 1,
            AstKind::ImportExpression(_) => self.findings.error(&node, "dynamic import() is not allowed"),
            AstKind::RegExpLiteral(literal) => self.pattern(literal),
            AstKind::ImportMeta(_) => self.findings.error(&node, "`import.meta` is not available to a script"),
            AstKind::Decorator(_) | AstKind::AccessorProperty(_) => {
                self.findings.error(&node, "decorators and `accessor` are not supported");
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_)) {
            self.functions -= 1;
        }
    }

    /// Types are stripped, so they may name anything.
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let Some(api) = self.called(call) else { return walk::walk_call_expression(self, call) };
        match api {
            Api::Agent => self.agent(call),
            Api::Phase => self.phase(call),
            Api::Parallel => self.parallel(call),
            Api::Pipeline | Api::Log => {}
        }
        let outer = self.fan_out;
        if matches!(api, Api::Parallel | Api::Pipeline) {
            self.fan_out.get_or_insert(self.functions);
        }
        self.visit_arguments(&call.arguments);
        self.fan_out = outer;
    }

    /// The callee of an API call never gets here.
    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        let reference = self.scoping.get_reference(name.reference_id());
        if !reference.is_value() {
            return;
        }
        if self.imported(name) == Some(Api::Agent) {
            let rule = "agent() must be called directly, so that every node can be seen in the source";
            self.findings.error(name, format!("`{}` is used as a value; {rule}", name.name));
        } else if reference.symbol_id().is_none() {
            self.global(name);
        }
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let object = member.object().get_identifier_reference();
        if member.static_property_name() == Some("random")
            && object.is_some_and(|name| name.name == "Math" && !self.scoping.has_binding(name.reference_id()))
        {
            self.findings.warn(member, breaks_resume("Math.random"));
        }
        walk::walk_member_expression(self, member);
    }
}

fn first_argument<'t, 'a>(call: &'t CallExpression<'a>) -> Option<&'t Expression<'a>> {
    call.arguments.first().and_then(Argument::as_expression)
}

/// The `entry` of `list.map((item) => entry)`.
fn mapped_to<'t, 'a>(call: &'t CallExpression<'a>) -> Option<&'t Expression<'a>> {
    let is_map = call.callee.as_member_expression()?.static_property_name()? == "map";
    let Expression::ArrowFunctionExpression(callback) = first_argument(call)? else { return None };
    callback.get_expression().filter(|_| is_map)
}

fn breaks_resume(name: &str) -> String {
    format!("`{name}` differs when the script is replayed, which breaks resume; pass the value as an argument")
}
