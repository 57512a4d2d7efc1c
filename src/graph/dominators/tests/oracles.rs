//! Two other ways to each node's dominator and retained size, which share no code with the solver.

use super::{Dominator, EdgeList, own_size};

type Answer = (Vec<Dominator>, Vec<u64>);

impl EdgeList {
    fn reached(&self, roots: &[u32], is_followed: impl Fn([u32; 2]) -> bool, removed: Option<u32>) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.nodes as usize], roots.to_vec());
        while let Some(node) = pending.pop() {
            if Some(node) != removed && !std::mem::replace(&mut reached[node as usize], true) {
                let edges = self.edges.iter().filter(|&&edge| edge[0] == node && is_followed(edge));
                pending.extend(edges.map(|edge| edge[1]));
            }
        }
        reached
    }

    /// A node retains what its removal cuts off. The immediate dominator is the one that cuts off fewest.
    pub fn by_definition(&self) -> Answer {
        let strong = self.reached(&self.roots, |[_, target]| !self.class_held.contains(&target), None);
        let counts = |[source, target]: [u32; 2]| {
            strong[source as usize] || !strong[target as usize] || !self.parts_of_classes.contains(&target)
        };
        let roots = [&self.roots[..], &self.class_held].concat();
        let reached = self.reached(&roots, counts, None);
        let cut_off = |node| {
            let without = self.reached(&roots, counts, Some(node));
            Vec::from_iter((0..self.nodes).filter(|&other| reached[other as usize] && !without[other as usize]))
        };
        let cut_off: Vec<_> = (0..self.nodes).map(cut_off).collect();
        let dominator = |node: u32| {
            let all = (0..self.nodes).filter(|&other| other != node && cut_off[other as usize].contains(&node));
            let nearest = all.min_by_key(|&other| cut_off[other as usize].len());
            if reached[node as usize] { nearest.map_or(Dominator::TOP, Dominator::of) } else { Dominator::UNREACHED }
        };
        let sizes = cut_off.iter().map(|nodes| nodes.iter().copied().map(own_size).sum());
        ((0..self.nodes).map(dominator).collect(), sizes.collect())
    }

    /// The simple version of their algorithm (1979), in preorder numbers.
    pub fn by_lengauer_and_tarjan(&self) -> Answer {
        const NONE: usize = usize::MAX;
        let top = self.nodes as usize;
        let mut targets = vec![Vec::new(); top + 1];
        self.edges.iter().for_each(|&[source, target]| targets[source as usize].push(target as usize));
        targets[top].extend(self.roots.iter().map(|&root| root as usize));
        let (mut numbers, mut nodes, mut parents) = (vec![NONE; top + 1], Vec::new(), Vec::new());
        let (mut sources, mut pending) = (vec![Vec::new(); top + 1], vec![(top, 0)]);
        while let Some((node, source)) = pending.pop() {
            if numbers[node] == NONE {
                numbers[node] = nodes.len();
                pending.extend(targets[node].iter().map(|&target| (target, nodes.len())));
                nodes.push(node);
                parents.push(source);
            }
            sources[numbers[node]].push(source);
        }

        let count = nodes.len();
        let (mut semis, mut labels) = (Vec::from_iter(0..count), Vec::from_iter(0..count));
        let (mut ancestors, mut dominators, mut buckets) = (vec![NONE; count], vec![0; count], vec![Vec::new(); count]);
        let mut eval = |start: usize, ancestors: &mut [usize], semis: &[usize]| {
            let (mut path, mut at) = (Vec::new(), start);
            while ancestors[at] != NONE && ancestors[ancestors[at]] != NONE {
                path.push(at);
                at = ancestors[at];
            }
            for node in path.into_iter().rev() {
                let above = ancestors[node];
                if semis[labels[above]] < semis[labels[node]] {
                    labels[node] = labels[above];
                }
                ancestors[node] = ancestors[above];
            }
            labels[start]
        };
        for node in (1..count).rev() {
            for &source in &sources[node] {
                semis[node] = semis[node].min(semis[eval(source, &mut ancestors, &semis)]);
            }
            buckets[semis[node]].push(node);
            ancestors[node] = parents[node];
            for waiting in std::mem::take(&mut buckets[parents[node]]) {
                let lowest = eval(waiting, &mut ancestors, &semis);
                dominators[waiting] = if semis[lowest] < semis[waiting] { lowest } else { parents[node] };
            }
        }
        for node in 1..count {
            if dominators[node] != semis[node] {
                dominators[node] = dominators[dominators[node]];
            }
        }

        let (mut by_node, mut sizes) = (vec![Dominator::UNREACHED; top], vec![0; top + 1]);
        for number in (1..count).rev() {
            let (node, dominator) = (nodes[number], nodes[dominators[number]]);
            by_node[node] = if dominator == top { Dominator::TOP } else { Dominator::of(dominator as u32) };
            sizes[node] += own_size(node as u32);
            sizes[dominator] += sizes[node];
        }
        sizes.pop();
        (by_node, sizes)
    }
}
