//! Bounds the parser's work. On a mistake within `CAST(…)` and the like it tries again as if that were
//! a plain function, so each level doubles the time. Some forms also nest with no check of their depth.

use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::Token;

/// Enough for a dozen levels.
const MAX_READS: usize = 200_000;

pub(super) fn is_excessive(tokens: &[&Token]) -> bool {
    // How often a token may be read, within each bracket that is open.
    let (mut repeats, mut outer, mut reads) = (1, Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => outer.push(repeats),
            Token::RParen | Token::RBracket | Token::RBrace => repeats = outer.pop().unwrap_or(repeats),
            _ => {}
        }
        if starts_level(&tokens[..=at]) {
            repeats *= 2;
        }
        reads += repeats;
        if reads > MAX_READS {
            return true;
        }
    }
    false
}

/// Whether the last token opens a form that the parser may read twice.
fn starts_level(tokens: &[&Token]) -> bool {
    use Keyword::*;
    let [.., Token::Word(word), next] = tokens else {
        // An array type such as `int[][]`.
        return matches!(tokens, [.., Token::RBracket, Token::LBracket, Token::RBracket]);
    };
    match (word.keyword, next) {
        (CAST | TRY_CAST | SAFE_CAST | CONVERT | TRY_CONVERT | EXTRACT | CEIL | FLOOR, Token::LParen) => true,
        (POSITION | SUBSTR | SUBSTRING | OVERLAY | NOT | CASE | MATCH, Token::LParen) => true,
        (ARRAY | STRUCT | MAP, Token::LParen | Token::LBracket | Token::LBrace | Token::Lt) => true,
        (INTERVAL, Token::SingleQuotedString(_) | Token::Number(..) | Token::Placeholder(_)) => false,
        (INTERVAL | EXPLAIN, _) => true,
        _ => false,
    }
}
