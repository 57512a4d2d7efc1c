//! Cuts a script into statements and parses each, with hex literals made into numbers.

use datafusion::sql::parser::{DFParserBuilder, Statement};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::limits::MAX_DEPTH;
use crate::sql::QueryError;

const MAX_SCRIPT_BYTES: usize = 4 << 20;
/// This also bounds the depth of a syntax tree, before anything walks it.
const MAX_TOKENS: usize = 20_000;

/// Parses lazily, so that the statements before a faulty one can run.
pub(crate) fn statements(
    script: &str,
) -> Result<impl Iterator<Item = Result<Statement, QueryError>> + use<>, QueryError> {
    if script.len() > MAX_SCRIPT_BYTES {
        return Err(QueryError::Syntax(format!("the text is longer than {MAX_SCRIPT_BYTES} bytes")));
    }
    let tokens = Tokenizer::new(&GenericDialect, script.trim_start_matches('\u{feff}')).tokenize_with_location();
    let tokens = with_hex_numbers(tokens.map_err(|error| QueryError::Syntax(error.to_string()))?);
    let parts: Vec<_> = tokens.split(|token| token.token == Token::SemiColon).map(<[_]>::to_vec).collect();
    Ok(parts.into_iter().filter(|tokens| tokens.iter().any(is_significant)).map(parse))
}

fn is_significant(token: &TokenWithSpan) -> bool {
    !matches!(token.token, Token::Whitespace(_))
}

fn parse(tokens: Vec<TokenWithSpan>) -> Result<Statement, QueryError> {
    if tokens.iter().filter(|token| is_significant(token)).count() > MAX_TOKENS {
        return Err(QueryError::Syntax(format!("the statement has more than {MAX_TOKENS} words and signs")));
    }
    if let Some(quote) = tokens.iter().find(|token| matches!(token.token, Token::Char('‘' | '’' | '“' | '”'))) {
        return Err(QueryError::Syntax(format!(
            "a curly quote {}{}: write a straight one, ' or \"",
            quote.token, quote.span.start
        )));
    }
    let mut statements =
        DFParserBuilder::new(tokens).with_recursion_limit(MAX_DEPTH + 8).build()?.parse_statements()?;
    statements.pop_front().ok_or_else(|| QueryError::Syntax("there is no statement".into()))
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
