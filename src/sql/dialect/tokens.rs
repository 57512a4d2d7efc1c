//! Cuts a script into statements and parses each, after mending the tokens that the parser misreads.

use datafusion::sql::parser::{DFParserBuilder, Statement};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError};

use crate::diagnostic::Diagnostic;
use crate::sql::guards::{self, MAX_DEPTH};
use crate::{quotes, script_size};

pub(super) const IS_DISTINCT_FROM: &str = "IS DISTINCT FROM";
pub(super) const IS_NOT_DISTINCT_FROM: &str = "IS NOT DISTINCT FROM";

/// Parses lazily, so that the statements before a faulty one can run.
pub(crate) fn statements(
    script: &str,
) -> Result<impl Iterator<Item = Result<Statement, Diagnostic>> + use<>, Diagnostic> {
    script_size::check(script.as_bytes()).map_err(|error| Diagnostic::syntax(error.to_string()))?;
    let (script, mut tokens) = (script.trim_start_matches('\u{feff}'), Vec::new());
    if let Err(error) = Tokenizer::new(&GenericDialect, script).tokenize_with_location_into_buf(&mut tokens) {
        return Err(curly_quote_among(&tokens).unwrap_or_else(|| explain(&error, script)));
    }
    let mut tokens = with_distinct_operators(with_hex_numbers(tokens)).into_iter().peekable();
    let parts = std::iter::from_fn(move || {
        tokens.peek()?;
        Some(tokens.by_ref().take_while(|token| token.token != Token::SemiColon).collect::<Vec<_>>())
    });
    Ok(parts.filter(|tokens| tokens.iter().any(is_significant)).map(parse))
}

fn is_significant(token: &TokenWithSpan) -> bool {
    !matches!(token.token, Token::Whitespace(_))
}

fn parse(tokens: Vec<TokenWithSpan>) -> Result<Statement, Diagnostic> {
    let significant: Vec<_> = tokens.iter().filter(|token| is_significant(token)).map(|token| &token.token).collect();
    guards::check_tokens(&significant)?;
    curly_quote_among(&tokens).map_or(Ok(()), Err)?;
    let mut statements =
        DFParserBuilder::new(tokens).with_recursion_limit(MAX_DEPTH + 8).build()?.parse_statements()?;
    statements.pop_front().ok_or_else(|| Diagnostic::syntax("there is no statement"))
}

fn curly_quote_among(tokens: &[TokenWithSpan]) -> Option<Diagnostic> {
    let quote =
        tokens.iter().find(|token| matches!(token.token, Token::Char(sign) if quotes::CURLY.contains(&sign)))?;
    Some(Diagnostic::of_parser(&format!("a curly quote {}{}: {}", quote.token, quote.span.start, quotes::ADVICE)))
}

/// A text does not end if it was closed with a curly quote.
fn explain(error: &TokenizerError, script: &str) -> Diagnostic {
    let line = script.lines().nth(error.location.line.saturating_sub(1) as usize);
    Diagnostic::of_parser(&match line.and_then(quotes::find_curly) {
        Some((_, quote)) => format!("{error}; the line has a curly quote {quote}: {}", quotes::ADVICE),
        None => error.to_string(),
    })
}

/// The tokenizer takes `0x10` for the binary literal `x'10'`, and `0X10` for a 0 with an alias.
fn with_hex_numbers(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut result: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    for mut token in tokens {
        let width = token.span.end.column.saturating_sub(token.span.start.column) as usize;
        let follows_zero = result.last().is_some_and(|last| last.token == Token::Number("0".into(), false));
        match &token.token {
            Token::HexStringLiteral(digits) if width == digits.len() + "0x".len() => {
                token.token = Token::Number(format!("0x{digits}"), false);
            }
            Token::Word(word) if follows_zero && word.quote_style.is_none() && word.value.starts_with('X') => {
                token.token = Token::Number(format!("0x{}", &word.value[1..]), false);
                result.pop();
            }
            _ => {}
        }
        result.push(token);
    }
    result
}

/// The parser takes all that follows `IS DISTINCT FROM` for its operand, `AND` and `OR` too. An operator of our own
/// binds as it should: less than `=`, and more than `NOT`.
fn with_distinct_operators(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    use Keyword::{DISTINCT, FROM, IS, NOT};
    let (mut result, mut keywords) = (Vec::<TokenWithSpan>::with_capacity(tokens.len()), Vec::new());
    let mut start = 0;
    for token in tokens {
        match &token.token {
            Token::Word(word) if word.keyword == IS => (keywords, start) = (vec![IS], result.len()),
            Token::Word(word) if !keywords.is_empty() => keywords.push(word.keyword),
            Token::Whitespace(_) => {}
            _ => keywords.clear(),
        }
        result.push(token);
        let operator = match keywords[..] {
            [IS, DISTINCT, FROM] => IS_DISTINCT_FROM,
            [IS, NOT, DISTINCT, FROM] => IS_NOT_DISTINCT_FROM,
            _ => continue,
        };
        result.truncate(start + 1);
        result[start].token = Token::CustomBinaryOperator(operator.into());
        keywords.clear();
    }
    result
}
