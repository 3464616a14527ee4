//! Reading values that are written out in the source. Parentheses and type assertions around them change nothing.

use oxc::{
    ast::ast::{
        ArrayExpressionElement, Expression, ObjectExpression, ObjectProperty, ObjectPropertyKind, PropertyKind,
    },
    span::{GetSpan, Span},
    syntax::operator::{BinaryOperator, UnaryOperator},
};
use serde_json::{Map, Value};

use crate::extras::flow::script::{MAX_JSON_DEPTH, NodeId};

/// A piece of source that is not a literal, and what it is instead.
pub type Flaw = (Span, &'static str);

/// The JSON that `expression` spells out, or every part of it that is something else.
pub fn json(expression: &Expression) -> Result<Value, Vec<Flaw>> {
    let mut flaws = Vec::new();
    let value = read(expression, 0, &mut flaws);
    if flaws.is_empty() { Ok(value) } else { Err(flaws) }
}

fn read(expression: &Expression, depth: usize, flaws: &mut Vec<Flaw>) -> Value {
    let what = match expression.get_inner_expression() {
        _ if depth > MAX_JSON_DEPTH => "nesting this deep",
        Expression::NullLiteral(_) => return Value::Null,
        Expression::BooleanLiteral(literal) => return literal.value.into(),
        Expression::StringLiteral(literal) => return literal.value.as_str().into(),
        Expression::ArrayExpression(array) => {
            return array.elements.iter().map(|element| read_element(element, depth + 1, flaws)).collect();
        }
        Expression::ObjectExpression(object) => {
            let mut map = Map::new();
            for (key, property) in properties(object, flaws) {
                map.insert(key, read(&property.value, depth + 1, flaws));
            }
            return map.into();
        }
        Expression::Identifier(_) => "an identifier",
        Expression::CallExpression(_) | Expression::NewExpression(_) => "a call",
        Expression::TemplateLiteral(_) | Expression::TaggedTemplateExpression(_) => "a template string",
        other => match number(other) {
            Some(number) => return number,
            None => "an expression",
        },
    };
    flaws.push((expression.span(), what));
    Value::Null
}

fn read_element(element: &ArrayExpressionElement, depth: usize, flaws: &mut Vec<Flaw>) -> Value {
    if let Some(expression) = element.as_expression() {
        return read(expression, depth, flaws);
    }
    flaws.push((element.span(), if element.is_elision() { "an empty element" } else { "a spread" }));
    Value::Null
}

fn number(expression: &Expression) -> Option<Value> {
    let (sign, digits) = match expression {
        Expression::UnaryExpression(unary) if unary.operator == UnaryOperator::UnaryNegation => (-1.0, &unary.argument),
        other => (1.0, other),
    };
    let Expression::NumericLiteral(literal) = digits else { return None };
    // Converted through text, so that whole numbers stay integers.
    (sign * literal.value + 0.0).to_string().parse().ok()
}

/// The plain `key: value` members of `object`. The others become flaws.
pub fn properties<'t, 'a>(
    object: &'t ObjectExpression<'a>,
    flaws: &mut Vec<Flaw>,
) -> Vec<(String, &'t ObjectProperty<'a>)> {
    let (mut plain, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for member in &object.properties {
        let ObjectPropertyKind::ObjectProperty(property) = member else {
            flaws.push((member.span(), "a spread"));
            continue;
        };
        match property.key.static_name().filter(|_| !property.computed) {
            None => flaws.push((member.span(), "a computed key")),
            Some(_) if property.method || property.kind != PropertyKind::Init => {
                flaws.push((member.span(), "a method"))
            }
            Some(key) if !seen.insert(key.clone()) => flaws.push((member.span(), "a repeated key")),
            Some(key) => plain.push((key.into_owned(), &**property)),
        }
    }
    plain
}

/// How much of a string the source shows: all, its start (`"a" + b`, `` `a${b}` ``) or nothing.
pub fn string(expression: &Expression) -> NodeId {
    let (start, is_whole) = match expression.get_inner_expression() {
        Expression::StringLiteral(literal) => (literal.value.to_string(), true),
        Expression::TemplateLiteral(template) => {
            let first = template.quasis.first().and_then(|quasi| quasi.value.cooked);
            (first.map(|text| text.to_string()).unwrap_or_default(), template.expressions.is_empty())
        }
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => match string(&sum.left) {
            NodeId::Literal(left) => match string(&sum.right) {
                NodeId::Literal(right) => (left + &right, true),
                NodeId::Prefix(right) => (left + &right, false),
                NodeId::Computed => (left, false),
            },
            partial => return partial,
        },
        _ => return NodeId::Computed,
    };
    match (is_whole, start.is_empty()) {
        (true, _) => NodeId::Literal(start),
        (false, false) => NodeId::Prefix(start),
        (false, true) => NodeId::Computed,
    }
}
