//! Cuts SQL or OQL into rough tokens, even text that is half typed.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    Comment,
    /// A name, with its dots.
    Word,
    Number,
    Quoted,
    /// A quote or comment that does not end.
    Open,
    Sign,
    /// A line that starts with a dot where a statement could start.
    DotCommand,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is_significant(&self) -> bool {
        !matches!(self.kind, Kind::Space | Kind::Comment)
    }

    pub fn ends_statement(&self) -> bool {
        self.kind == Kind::DotCommand || self.text == ";"
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens cover all of the text.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut start, mut is_between_statements) = (0, true);
    std::iter::from_fn(move || {
        let (kind, length) = first_token(&text[start..], is_between_statements)?;
        let token = Token { kind, start, text: &text[start..start + length] };
        start += length;
        if token.is_significant() {
            is_between_statements = token.ends_statement();
        }
        Some(token)
    })
}

fn first_token(text: &str, is_between_statements: bool) -> Option<(Kind, usize)> {
    let run = |belongs: fn(char) -> bool| text.find(|character| !belongs(character)).unwrap_or(text.len());
    let line = || run(|character| character != '\n');
    let closed = |kind, end: Option<usize>| end.map_or((Kind::Open, text.len()), |end| (kind, end));
    Some(match text.chars().next()? {
        '.' if is_between_statements => (Kind::DotCommand, line()),
        _ if text.starts_with("--") || text.starts_with("//") => (Kind::Comment, line()),
        _ if text.starts_with("/*") => closed(Kind::Comment, text[2..].find("*/").map(|at| at + 4)),
        quote @ ('\'' | '"') => closed(Kind::Quoted, text[1..].find(quote).map(|at| at + 2)),
        '0'..='9' => (Kind::Number, run(is_in_word)),
        first if is_space(first) => (Kind::Space, run(is_space)),
        first if is_in_word(first) => (Kind::Word, run(is_in_word)),
        first => (Kind::Sign, first.len_utf8()),
    })
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '.' | '@')
}
