//! `.tree`: the dominator tree, which opens a level at a time.

use super::Console;
use super::objects::{describe, parse_address};
use crate::cli::failure::Failure;
use crate::heap::Address;
use crate::output::{Row, grouped};
use crate::sql::Parameter;
use crate::sql::functions::format_bytes;

/// The rows that a level shows at a time.
const PAGE: usize = 10;
/// An object that retains one part in so many of its level is a row of its own, and not in its class's group.
const OWN_SHARE: u64 = 20;

const TOTAL: &str = "select sum(retained_size) as bytes \
    from dominator_tree(object_at($address, $snapshot), 1, null, 0, $snapshot)";
const GROUPS: &str = "select * from dominator_tree(object_at($address, $snapshot), 1, $own, 0, $snapshot) \
    order by id limit $limit offset $offset";
const MEMBERS: &str = "select address as largest, 1 as objects, retained_size, retained_objects \
    from largest_dominated(object_at($address, $snapshot), $count, $class, $snapshot) \
    where retained_size < $own order by retained_size desc, largest limit $limit offset $offset";

/// The tree that was shown last. A row keeps its number while others open and close.
#[derive(Default)]
pub(super) struct OpenTree {
    /// The first stands for the top, or for the object that the tree starts at. It is not shown.
    nodes: Vec<Node>,
}

struct Node {
    text: String,
    bytes: Option<i64>,
    /// What opening it lists.
    below: Option<Listing>,
    /// It stands for the rest of its parent's rows, and they take its place.
    is_rest: bool,
    is_open: bool,
    children: Vec<usize>,
}

#[derive(Clone)]
struct Listing {
    /// `None` is the top of the tree.
    dominator: Option<Address>,
    /// The members of this class's group, or else the groups.
    class: Option<String>,
    /// The least size of an object that is in no group. It is worked out when the level first opens.
    own_bytes: Option<i64>,
    offset: usize,
}

impl Listing {
    fn of(dominator: Option<Address>) -> Self {
        Self { dominator, class: None, own_bytes: None, offset: 0 }
    }
}

impl Node {
    fn new(text: String, bytes: Option<i64>, below: Option<Listing>) -> Self {
        Self { text, bytes, below, is_rest: false, is_open: false, children: Vec::new() }
    }
}

pub(super) fn run(console: &mut Console, rest: &str) -> Result<(), Failure> {
    let numbers: Option<Vec<usize>> = rest.split_whitespace().map(|word| word.parse().ok()).collect();
    match numbers.filter(|numbers| !numbers.is_empty()) {
        Some(numbers) => {
            if console.tree.nodes.is_empty() {
                start(console, None)?;
            }
            for number in numbers {
                if !(1..console.tree.nodes.len()).contains(&number) {
                    return Err(Failure::Usage(format!("the tree has no row {number}; an address starts with 0x")));
                }
                toggle(console, number)?;
            }
        }
        None => {
            let dominator = (!rest.is_empty()).then(|| console.object_named(rest)).transpose()?;
            start(console, dominator)?;
        }
    }
    let mut lines = console.tree.lines();
    if lines.is_empty() {
        lines.push("It keeps no other object alive.".into());
    } else if console.is_shell {
        lines.push("`.tree NUMBER` opens a row with + and closes one with -.".into());
    }
    console.print(lines)
}

fn start(console: &mut Console, dominator: Option<Address>) -> Result<(), Failure> {
    console.tree.nodes = vec![Node::new(String::new(), None, Some(Listing::of(dominator)))];
    toggle(console, 0).inspect_err(|_| console.tree.nodes.clear())
}

fn toggle(console: &mut Console, number: usize) -> Result<(), Failure> {
    let node = &console.tree.nodes[number];
    let Some(listing) = node.below.clone() else {
        return Err(Failure::Usage(format!("row {number} keeps no other object alive")));
    };
    if node.children.is_empty() {
        let (children, nodes) = (list(console, listing)?, &mut console.tree.nodes);
        nodes[number].children = (nodes.len()..nodes.len() + children.len()).collect();
        nodes.extend(children);
    }
    console.tree.nodes[number].is_open ^= true;
    Ok(())
}

fn list(console: &Console, listing: Listing) -> Result<Vec<Node>, Failure> {
    let (runner, mut values) = (console.runner(), console.naming(listing.dominator)?);
    let own_bytes = match listing.own_bytes {
        Some(known) => known,
        None => {
            let total = runner.fetch(TOTAL, &values)?.rows().find_map(|row| row.integer("bytes"));
            (total.unwrap_or(0) as u64).div_ceil(OWN_SHARE) as i64
        }
    };
    let (listing, limit) = (Listing { own_bytes: Some(own_bytes), ..listing }, PAGE as i64 + 1);
    let offset = listing.offset as i64;
    let numbers =
        [("own", own_bytes), ("limit", limit), ("offset", offset), ("count", offset + limit + OWN_SHARE as i64)];
    values.extend(numbers.map(|(name, number)| (name.into(), Parameter::Integer(number))));
    values.extend(listing.class.clone().map(|class| ("class".into(), Parameter::Text(class))));
    let (rows, lookup) =
        (runner.fetch(if listing.class.is_some() { MEMBERS } else { GROUPS }, &values)?, console.lookup()?);
    let node = |row: Row| {
        let (bytes, class) = (row.integer("retained_size"), row.text("class_name"));
        Some(match (row.integer("objects")?, parse_address(row.text("largest"))?) {
            (1, object) => {
                let field = Some(row.text("field")).filter(|field| !field.is_empty());
                let text = field.map_or(String::new(), |field| format!("{field} = ")) + &describe(lookup, object);
                Node::new(text, bytes, (row.integer("retained_objects")? > 1).then(|| Listing::of(Some(object))))
            }
            (objects, _) => {
                let members = Listing { class: Some(class.into()), offset: 0, ..listing.clone() };
                Node::new(format!("{} × {class}", grouped(objects)), bytes, Some(members))
            }
        })
    };
    let mut nodes: Vec<Node> = rows.rows().take(PAGE).filter_map(node).collect();
    if rows.rows().count() > PAGE {
        let rest = Listing { offset: listing.offset + PAGE, ..listing };
        nodes.push(Node { is_rest: true, ..Node::new("… more".into(), None, Some(rest)) });
    }
    Ok(nodes)
}

impl OpenTree {
    fn lines(&self) -> Vec<String> {
        let (width, mut lines) = (self.nodes.len().to_string().len(), Vec::new());
        let mut pending = vec![(0, 0)];
        while let Some((number, depth)) = pending.pop() {
            let node = &self.nodes[number];
            let is_shown = number > 0 && !(node.is_rest && node.is_open);
            if is_shown {
                let mark = node.below.as_ref().map_or(' ', |_| if node.is_open { '-' } else { '+' });
                let (bytes, indent) = (node.bytes.map(format_bytes).unwrap_or_default(), "  ".repeat(depth));
                lines.push(format!("{number:>width$} {bytes:>10}  {indent}{mark} {}", node.text));
            }
            let open = node.children.iter().rev().filter(|_| node.is_open);
            pending.extend(open.map(|&child| (child, depth + usize::from(is_shown))));
        }
        lines
    }
}
