//! The solver on plain edge lists, against the definition of a dominator.

use super::solve;
use crate::graph::depth_first::{Start, VIRTUAL_ROOT, search};
use crate::graph::late::rows;
use crate::index::Cache;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Dominator {
    Unreachable,
    VirtualRoot,
    Node(u32),
}

#[derive(Debug)]
struct EdgeList {
    nodes: u32,
    roots: Vec<u32>,
    /// Each edge is a source and a target.
    edges: Vec<[u32; 2]>,
}

impl EdgeList {
    fn solved(&self) -> Vec<Dominator> {
        let store = Cache::default().passing_store();
        let mut edges = self.edges.clone();
        edges.sort_by_key(|&[source, _]| source);
        let (starts, entries) = rows(&store, self.nodes as usize, [&edges, &[]]).unwrap();
        let search = search(&store, starts, &entries, &Start::plain(&self.roots)).unwrap();
        let reached: Vec<u32> = (0..self.nodes).filter(|&node| search.seen.contains(node)).collect();
        let tree = solve(&store, search, entries, 0).unwrap();
        let mut in_preorder = vec![0; reached.len() + 1];
        reached.iter().for_each(|&node| in_preorder[tree.preorders[node as usize] as usize] = node);
        let mut dominators = vec![Dominator::Unreachable; self.nodes as usize];
        for (&node, &dominator) in in_preorder.iter().zip(tree.dominators.iter()).skip(1) {
            dominators[node as usize] = match dominator {
                VIRTUAL_ROOT => Dominator::VirtualRoot,
                _ => Dominator::Node(in_preorder[dominator as usize]),
            };
        }
        dominators
    }

    fn reached_without(&self, removed: Option<u32>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes as usize];
        let mut pending = self.roots.clone();
        while let Some(node) = pending.pop() {
            if Some(node) != removed && !std::mem::replace(&mut reached[node as usize], true) {
                pending.extend(self.edges.iter().filter(|edge| edge[0] == node).map(|edge| edge[1]));
            }
        }
        reached
    }

    /// A node dominates those that its removal cuts off. The immediate dominator is the one that cuts off fewest.
    fn by_definition(&self) -> Vec<Dominator> {
        let reached = self.reached_without(None);
        let without: Vec<_> = (0..self.nodes).map(|node| self.reached_without(Some(node))).collect();
        let survivors = |&node: &u32| without[node as usize].iter().filter(|&&is_reached| is_reached).count();
        let of_node = |node: u32| {
            if !reached[node as usize] {
                return Dominator::Unreachable;
            }
            let dominators = (0..self.nodes).filter(|&other| other != node && !without[other as usize][node as usize]);
            dominators.max_by_key(survivors).map_or(Dominator::VirtualRoot, Dominator::Node)
        };
        (0..self.nodes).map(of_node).collect()
    }
}

/// Edges of a short reach make the tree deep, and edges of a long reach make it flat.
fn random_graph(seed: u64) -> EdgeList {
    let mut random = fastrand::Rng::with_seed(seed);
    let nodes = random.u32(1..50);
    let reach = random.u32(1..=nodes);
    let mut roots: Vec<u32> = (0..nodes).collect();
    random.shuffle(&mut roots);
    roots.truncate(random.usize(1..4));
    // Some graphs have more non-tree edges than the search handles in one batch.
    let edge_count = random.u32(0..nodes * if seed.is_multiple_of(20) { 20 } else { 4 });
    let edge = |_| {
        let source = random.u32(0..nodes);
        [source, (source + nodes - reach + random.u32(0..=2 * reach)) % nodes]
    };
    EdgeList { nodes, roots, edges: (0..edge_count).map(edge).collect() }
}

#[test]
fn random_graphs_agree_with_the_definition() {
    for graph in (0..600).map(random_graph) {
        assert_eq!(graph.solved(), graph.by_definition(), "{graph:?}");
    }
}

#[test]
fn a_dominator_can_lie_above_the_semidominator() {
    // The semidominator of 3 is 1, but the path 0, 2, 3 avoids 1.
    let graph = EdgeList { nodes: 5, roots: vec![0], edges: vec![[0, 1], [1, 2], [2, 3], [1, 3], [0, 2], [4, 3]] };
    let under_0 = Dominator::Node(0);
    assert_eq!(graph.solved(), [Dominator::VirtualRoot, under_0, under_0, under_0, Dominator::Unreachable]);
}

/// Recursion would overflow the stack here, and climbing from dominator to dominator would take 10¹⁰ steps.
#[test]
fn a_deep_list_whose_end_shares_many_leaves_with_its_head() {
    const LENGTH: u32 = 100_000;
    let list = (1..LENGTH).map(|node| [node - 1, node]);
    let leaves = (LENGTH..2 * LENGTH).flat_map(|leaf| [[LENGTH - 1, leaf], [0, leaf]]);
    let solved = EdgeList { nodes: 2 * LENGTH, roots: vec![0], edges: list.chain(leaves).collect() }.solved();
    for (node, &dominator) in (0..).zip(&solved).skip(1) {
        assert_eq!(dominator, Dominator::Node(if node < LENGTH { node - 1 } else { 0 }));
    }
}
