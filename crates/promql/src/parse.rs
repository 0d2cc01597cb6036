//! The parser, kept from input that would make it panic, overflow its stack or fill the memory.
//!
//! Whoever may annotate one autoscaler writes this text, and one controller reads it for all.

use std::sync::Once;

use lrpar::{Lexeme, Lexer, NonStreamingLexer};
use promql_parser::{
    label::{METRIC_NAME, MatchOp},
    parser::{
        self, BinModifier, Expr, LabelModifier,
        function::{Function, register_extra_functions},
        token::*,
        value::ValueType,
    },
    util::{escape_string, parse_str_radix, unquote_string},
};
use regex_syntax::ast::{ErrorKind, parse::Parser};

use crate::{
    QueryError,
    query::{Part, selectors, walk},
};

/// It also bounds how deep an expression is.
const MOST_TOKENS: usize = 600;
const MOST_SECONDS: f64 = 1e10;

pub(crate) fn expression(text: &str) -> Result<Expr, QueryError> {
    allow_older_functions();
    let (masked, patterns) = screen(&without_raw_strings(text))?;
    let mut expr = parser::parse(&masked).map_err(invalid)?;
    for selector in selectors(&mut expr) {
        if !selector.matchers.or_matchers.is_empty() {
            return Err(invalid("`or` can't stand between matchers".into()));
        }
        let matchers = selector.matchers.matchers.iter_mut();
        for matcher in matchers.filter(|it| matches!(it.op, MatchOp::Re(_) | MatchOp::NotRe(_))) {
            let pattern = matcher.value.parse().ok().and_then(|index: usize| patterns.get(index));
            matcher.value = pattern.ok_or_else(|| invalid("a regular expression can't be read".into()))?.clone();
        }
    }
    // `ignoring ()` is not printed, although `group_left` needs it. A series' name is ignored in any case.
    walk(&mut expr, &mut |part| {
        if let Part::Matching(BinModifier { matching: Some(LabelModifier::Exclude(ignored)), .. }) = part
            && ignored.is_empty()
        {
            ignored.labels.push(METRIC_NAME.into());
        }
    });
    Ok(expr)
}

/// The parser knows only Prometheus 3, which renamed this function.
fn allow_older_functions() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let arguments = vec![ValueType::Matrix, ValueType::Scalar, ValueType::Scalar];
        let _ = register_extra_functions(vec![Function::new("holt_winters", arguments, 0, ValueType::Vector, false)]);
    });
}

/// The text with each string in backquotes rewritten in double quotes, as the lexer looks for escapes in both.
fn without_raw_strings(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some(start) = rest.find(['`', '"', '\'', '#']) {
        let (before, opening, after) = (&rest[..start], char::from(rest.as_bytes()[start]), &rest[start + 1..]);
        let (closing, mut is_escaped) = (if opening == '#' { '\n' } else { opening }, false);
        let closes = |c| {
            let closes = c == closing && !is_escaped;
            is_escaped = c == '\\' && !is_escaped && matches!(opening, '"' | '\'');
            closes
        };
        let Some((inner, after)) = after.split_once(closes) else { break };
        text += &match opening {
            '`' => format!("{before}\"{}\"", escape_string(inner)),
            _ => format!("{before}{opening}{inner}{closing}"),
        };
        rest = after;
    }
    text + rest
}

/// The text with a number in place of each regular expression, and those expressions.
///
/// The parser would compile them, in another dialect than Prometheus' and at up to 10 MB each.
fn screen(text: &str) -> Result<(String, Vec<String>), QueryError> {
    if text.trim().is_empty() {
        return Err(QueryError("it is empty".into()));
    }
    let lexer = parser::lexer(text).map_err(invalid)?;
    let tokens: Vec<_> = lexer.iter().flatten().collect();
    if tokens.len() > MOST_TOKENS {
        return Err(QueryError(format!("it has over {MOST_TOKENS} words and signs; put a part in a recording rule")));
    }
    let (mut masked, mut patterns, mut copied, mut before) = (String::new(), Vec::new(), 0, T_EOF);
    for token in tokens {
        let (span, word) = (token.span(), lexer.span_str(token.span()));
        match (before, token.tok_id()) {
            (T_EQL_REGEX | T_NEQ_REGEX, T_STRING) => {
                masked += &format!("{}\"{}\"", text.get(copied..span.start()).unwrap_or_default(), patterns.len());
                patterns.push(pattern(word)?);
                copied = span.end();
            }
            (T_LEFT_BRACKET | T_COLON | T_OFFSET, T_NUMBER) if !is_seconds(word) => {
                return Err(invalid(format!("{word} is no duration")));
            }
            _ => {}
        }
        if !matches!(token.tok_id(), T_ADD | T_SUB) {
            before = token.tok_id();
        }
    }
    Ok((masked + text.get(copied..).unwrap_or_default(), patterns))
}

fn is_seconds(number: &str) -> bool {
    parse_str_radix(number).is_ok_and(|seconds| (0.0..MOST_SECONDS).contains(&seconds))
}

/// Refuses only what is wrong in Prometheus' dialect too.
fn pattern(quoted: &str) -> Result<String, QueryError> {
    let pattern = unquote_string(quoted).map_err(|_| invalid(format!("{quoted} has a bad escape")))?;
    let is_wrong = |error: &regex_syntax::ast::Error| match error.kind() {
        ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened | ErrorKind::UnsupportedLookAround => true,
        ErrorKind::RepetitionMissing => !pattern.contains('{'),
        _ => false,
    };
    match Parser::new().parse(&pattern).err().filter(is_wrong) {
        Some(error) => Err(invalid(format!("in the regular expression {quoted}, {}", error.kind()))),
        None => Ok(pattern),
    }
}

fn invalid(why: String) -> QueryError {
    // For most mistakes of grammar the parser says only this.
    let why =
        if why == "invalid promql query" { "look for a missing or surplus operator, comma or bracket" } else { &why };
    QueryError(format!("it is not valid PromQL: {why:.200}"))
}
