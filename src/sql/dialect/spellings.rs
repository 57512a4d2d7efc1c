//! Matches bare names to columns in any letter case. DataFusion would lower-case them, and miss `loadFactor`.

use datafusion::sql::sqlparser::ast::Ident;

use super::folded;

/// The columns of a statement's tables, and the names of its class tables. They hold for the whole statement, so
/// that an alias is spelt alike where it is defined and where it is used.
#[derive(Default)]
pub(super) struct Spellings(pub Vec<String>);

impl Spellings {
    /// Quotes a bare name that stands for a column, so that it keeps its capitals. An exact match wins.
    pub fn respell(&self, ident: &mut Ident) {
        if ident.quote_style.is_some() {
            return;
        }
        let lower = ident.value.to_lowercase();
        let exact = [&ident.value, &lower].into_iter().find_map(|wanted| self.0.iter().find(|known| *known == wanted));
        if let Some(known) = exact.or_else(|| self.0.iter().find(|known| known.to_lowercase() == lower)) {
            *ident = Ident::with_quote_and_span('"', ident.span, known.clone());
        }
    }

    /// The column that a name stands for.
    pub fn of(&self, ident: &Ident) -> String {
        let mut respelt = ident.clone();
        self.respell(&mut respelt);
        folded(&respelt)
    }
}
