//! Lays the dominator tree out as rows of blocks, each as wide as what it retains.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::bodies::{Body, text};
use crate::output::{Grid, Row, grouped};
use crate::sql::functions::format_bytes;

/// Markdown has a list in place of the picture, of the blocks that are at least so wide.
const LISTED_WIDTH: f64 = 0.02;

pub(super) struct Block {
    /// 0 is the whole.
    pub level: usize,
    /// As shares of the whole.
    pub left: f64,
    pub width: f64,
    pub label: String,
    /// With the package and the address.
    pub full_label: String,
    pub size: String,
    pub hue: u64,
}

impl Block {
    pub fn is_listed(&self) -> bool {
        self.width >= LISTED_WIDTH
    }
}

/// Parents must come before their children. The blocks come in the order of a walk down the tree.
pub(super) fn picture(grid: &Grid) -> Body {
    let bytes = |row: Row| row.integer("retained_size").unwrap_or(0);
    let total = grid.rows().filter(|row| row.text("parent").is_empty()).map(bytes).fold(0, i64::saturating_add).max(1);
    let label = "All that is large enough to draw".to_owned();
    let whole = Block {
        level: 0,
        left: 0.0,
        width: 1.0,
        full_label: label.clone(),
        label,
        size: format_bytes(total),
        hue: 210,
    };
    let mut blocks = vec![whole];
    // For each parent, where its next child starts.
    let mut next: HashMap<&str, f64> = HashMap::from_iter([("", 0.0)]);
    for row in grid.rows() {
        let Some(free) = next.get_mut(row.text("parent")) else { continue };
        let width = bytes(row) as f64 / total as f64;
        let left = std::mem::replace(free, *free + width);
        next.entry(row.text("address")).or_insert(left);
        let class = row.text("class_name");
        blocks.push(Block {
            level: row.integer("depth").unwrap_or(1) as usize,
            left,
            width,
            label: name(row, class.rsplit('.').next().unwrap_or(class)),
            full_label: format!("{} {}", name(row, class), row.text("address")).trim_end().to_owned(),
            size: format_bytes(bytes(row)),
            hue: FixedState::default().hash_one(class) % 360,
        });
    }
    blocks.sort_by(|a, b| a.left.total_cmp(&b.left).then(a.level.cmp(&b.level)));
    Body { blocks, ..Body::default() }
}

fn name(row: Row, class: &str) -> String {
    text(&match (row.integer("objects").unwrap_or(1), row.text("field")) {
        (1, "") => class.to_owned(),
        (1, field) => format!("{field}: {class}"),
        (count, _) => format!("{} × {class}", grouped(count)),
    })
}
