//! Shares the live heap out among the fields that hold it.
//!
//! The dominator tree is cut into pieces: down through what is large, and no further than where memory
//! fans out into many small things. Each piece is then charged to the nearest field on its path from a root.

mod blame;
mod roles;

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::error::Result;
use crate::graph::{Graph, Retention, Tree};
use crate::heap::{Address, ClassId, Object, ObjectIndex, Shape, Totals};
use blame::{Blame, Blamer};
pub(super) use blame::{Holder, caller};
use roles::{Role, Roles};

/// An object is looked into, and a holder listed, if it has one part in so many of the live heap.
const FINEST_SHARE: u64 = 1000;
/// An entry is looked into if it has one part in so many of its collection.
const OUTSTANDING_SHARE: u64 = 5;
/// A chain has so many objects of one class among the next `CHAIN_SIGHT` heaviest descendants.
const CHAIN_LINKS: usize = 8;
const CHAIN_SIGHT: usize = 64;
/// So many loaders with one class suggest that the loaders are the leak, rather than its statics.
const LEAKED_LOADERS: usize = 3;

pub(crate) struct Holding {
    /// The name of the holder, such as `Shop.customers`.
    pub holder: String,
    pub bytes: u64,
    /// The share of the live heap, from 0 to 1.
    pub share: f64,
    /// The class of the entries that have most of the bytes, and their number.
    pub entries: Option<(ClassId, u64)>,
    /// What the field refers to. If several objects have the field, that of the largest piece with such entries.
    pub container: Option<Address>,
    pub path: Option<String>,
}

#[derive(Default)]
struct Account<'a> {
    bytes: u64,
    entries: HashMap<ClassId, Entries<'a>>,
    /// The blame of the first piece, which is the example if no piece has entries.
    first: Option<Blame<'a>>,
}

/// The entries of one class.
#[derive(Clone, Copy)]
struct Entries<'a> {
    totals: Totals,
    /// The size and the blame of the largest piece that has any. A larger piece of another kind is a bystander.
    example: (u64, Blame<'a>),
}

impl<'a> Entries<'a> {
    fn merge(&mut self, more: Self) {
        self.totals = self.totals.with(more.totals);
        // The order of merging must not decide a tie.
        let rank = |(bytes, blame): (u64, Blame)| (bytes, Reverse(blame.container));
        if rank(more.example) > rank(self.example) {
            self.example = more.example;
        }
    }
}

impl<'a> Account<'a> {
    fn add_entry(&mut self, class: ClassId, bytes: u64, example: (u64, Blame<'a>)) {
        let entry = Entries { totals: Totals { count: 1, bytes }, example };
        self.entries.entry(class).and_modify(|entries| entries.merge(entry)).or_insert(entry);
    }
}

struct Ledger<'a> {
    graph: Graph<'a>,
    retention: &'a Retention,
    tree: &'a Tree,
    roles: &'a Roles,
    blamer: Blamer<'a>,
    live_bytes: u64,
    accounts: HashMap<Holder<'a>, Account<'a>>,
}

/// The holders of the live heap, from the largest down.
pub(crate) fn holdings(graph: Graph) -> Result<Vec<Holding>> {
    let roles = Roles::new(graph.heap());
    let ledger = Ledger::fill(graph, &roles, false)?;
    // A thread that runs out of memory is often inside the leaking collection, with a shorter path to it than
    // the field that is at fault.
    if ledger.is_large(ledger.bytes_on_stacks()) {
        return Ledger::fill(graph, &roles, true)?.close();
    }
    ledger.close()
}

impl<'a> Ledger<'a> {
    fn fill(graph: Graph<'a>, roles: &'a Roles, spares_stacks: bool) -> Result<Self> {
        let (retention, tree) = (graph.retention()?, graph.tree()?);
        let mut ledger = Self {
            graph,
            retention,
            tree,
            roles,
            blamer: Blamer::new(graph, roles, spares_stacks)?,
            live_bytes: tree.tops().filter_map(|top| retention.size(top)).fold(1, u64::saturating_add),
            accounts: HashMap::default(),
        };
        tree.tops().try_for_each(|top| ledger.share_out(top))?;
        Ok(ledger)
    }

    fn bytes_on_stacks(&self) -> u64 {
        let stacks = self.accounts.iter().filter(|(holder, _)| matches!(holder, Holder::Stack(_)));
        stacks.map(|(_, account)| account.bytes).fold(0, u64::saturating_add)
    }

    fn size(&self, object: ObjectIndex) -> u64 {
        self.retention.size(object).unwrap_or(0)
    }

    fn children(&self, object: ObjectIndex) -> impl Iterator<Item = ObjectIndex> + use<'a> {
        self.tree.children(object).into_iter().flatten()
    }

    fn is_large(&self, bytes: u64) -> bool {
        bytes > self.live_bytes / FINEST_SHARE
    }

    fn share_out(&mut self, top: ObjectIndex) -> Result<()> {
        let mut pending = vec![top];
        while let Some(number) = pending.pop() {
            self.graph.heap().monitor().check()?;
            let Some(object) = self.graph.lookup().numbered(number) else { continue };
            let bytes = self.size(number);
            if !self.is_large(bytes) || self.is_of_leaked_loader(&object, bytes) {
                self.charge(number, bytes, [number], None)?;
            } else if self.is_chain(number, &object) {
                self.charge(number, bytes, [number], Some(object.class))?;
            } else if self.roles.of(object.class) == Role::Plain {
                self.charge_alone(number, &object)?;
                pending.extend(self.children(number));
            } else {
                let first = pending.len();
                pending.extend(self.children(number).filter(|&child| self.stands_out(child, bytes)));
                let apart = &pending[first..];
                let rest = apart.iter().fold(bytes, |rest, &child| rest.saturating_sub(self.size(child)));
                self.charge(number, rest, self.children(number).filter(|child| !apart.contains(child)), None)?;
            }
        }
        Ok(())
    }

    /// Whether a part of a collection deserves a look of its own.
    fn stands_out(&self, child: ObjectIndex, whole: u64) -> bool {
        let is_named = |child: Object| {
            matches!(child.shape, Shape::Class(_)) || self.roles.of(child.class) == Role::ThreadLocalEntry
        };
        let bytes = self.size(child);
        self.is_large(bytes)
            && (bytes >= whole / OUTSTANDING_SHARE || self.graph.lookup().numbered(child).is_some_and(is_named))
    }

    fn is_of_leaked_loader(&self, object: &Object, bytes: u64) -> bool {
        let Shape::Class(class) = object.shape else { return false };
        bytes < self.live_bytes / 2
            && self.graph.heap().classes_named(&self.graph.heap().class(class).name).len() >= LEAKED_LOADERS
    }

    fn is_chain(&self, number: ObjectIndex, object: &Object) -> bool {
        let heaviest = |&parent: &ObjectIndex| self.children(parent).max_by_key(|&child| self.size(child));
        let descendants = std::iter::successors(Some(number), heaviest).take(CHAIN_SIGHT);
        let links =
            descendants.filter_map(|link| self.graph.lookup().numbered(link)).filter(|link| link.class == object.class);
        object.shape == Shape::Instance && links.count() >= CHAIN_LINKS
    }

    fn account(&mut self, piece: ObjectIndex, bytes: u64) -> Result<(&mut Account<'a>, Blame<'a>)> {
        let blame = self.blamer.blame(piece)?;
        let account = self.accounts.entry(blame.holder).or_default();
        account.first.get_or_insert(blame);
        account.bytes = account.bytes.saturating_add(bytes);
        Ok((account, blame))
    }

    /// The object without what it retains.
    fn charge_alone(&mut self, number: ObjectIndex, object: &Object) -> Result<()> {
        let (account, blame) = self.account(number, object.size)?;
        account.add_entry(object.class, object.size, (object.size, blame));
        Ok(())
    }

    /// Counts as entries the first objects under `parts` that are not a collection's own, and all links of a chain.
    fn charge(
        &mut self,
        piece: ObjectIndex,
        bytes: u64,
        parts: impl IntoIterator<Item = ObjectIndex>,
        chain: Option<ClassId>,
    ) -> Result<()> {
        let (graph, tree, retention, roles) = (self.graph, self.tree, self.retention, self.roles);
        let classes = graph.object_classes()?;
        let chain = chain.filter(|&class| roles.of(class) == Role::Plain);
        let (account, blame) = self.account(piece, bytes)?;
        for mut rest in parts.into_iter().map(|part| tree.span(part)) {
            while let Some(position) = rest.next() {
                graph.heap().monitor().check()?;
                let (number, end) = (tree.object_at(position), tree.span_at(position).end);
                let class = classes.of(number);
                if chain.is_none() && roles.of(class) == Role::Plain {
                    rest.start = end;
                }
                if chain.map_or(rest.start == end, |link| link == class) {
                    account.add_entry(class, retention.size(number).unwrap_or(0), (bytes, blame));
                }
            }
        }
        Ok(())
    }

    /// Classes of one name count as one.
    fn main_entries(&self, account: &Account<'a>) -> Option<(ClassId, Entries<'a>)> {
        let mut by_name: HashMap<&str, (ClassId, Entries)> = HashMap::default();
        for (&class, &more) in &account.entries {
            let name = &self.graph.heap().class(class).name;
            by_name.entry(name).and_modify(|(_, entries)| entries.merge(more)).or_insert((class, more));
        }
        by_name.into_iter().max_by_key(|&(name, (_, entries))| (entries.totals.bytes, name)).map(|(_, main)| main)
    }

    fn close(&self) -> Result<Vec<Holding>> {
        let mut holdings = Vec::new();
        for (holder, account) in self.accounts.iter().filter(|(_, account)| self.is_large(account.bytes)) {
            let main = self.main_entries(account);
            let Some(example) = main.map(|(_, entries)| entries.example.1).or(account.first) else { continue };
            holdings.push(Holding {
                holder: holder.to_string(),
                bytes: account.bytes,
                share: account.bytes as f64 / self.live_bytes as f64,
                entries: main.map(|(class, entries)| (class, entries.totals.count)),
                container: self.graph.address_of(example.container),
                path: self.blamer.path(&example)?,
            });
        }
        holdings.sort_by_cached_key(|holding| (Reverse(holding.bytes), holding.holder.clone()));
        Ok(holdings)
    }
}
