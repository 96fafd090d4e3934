//! Automatic layout: chains run left to right, side branches lie below them, and long chains wrap like text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use egui::{Pos2, pos2};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::DfsPostOrder;

use super::{GAP, GRID, WIDTH};

const LANE_GAP: f32 = 24.0;
/// Wide enough for the wires that return to the start of the next band.
const BAND_GAP: f32 = 48.0;
/// The shape that a wrapped graph aims for, which is roughly that of the canvas.
const ASPECT: f32 = 1.4;

/// The top left corner of each box, given their heights and the wires between them, first inputs first.
pub fn arrange(heights: &[f32], wires: &[(usize, usize)]) -> Vec<Pos2> {
    let flow = Flow::new(heights.len(), wires);
    let (columns, lanes) = (flow.columns(), flow.lanes());
    let mut parts = UnionFind::new(heights.len());
    wires.iter().for_each(|&(from, to)| _ = parts.union(from, to));
    // Unconnected parts keep the order of their first boxes.
    let mut first_of = vec![usize::MAX; heights.len()];
    let mut cells: BTreeMap<usize, Vec<Cell>> = BTreeMap::new();
    for (node, &height) in heights.iter().enumerate() {
        let first = &mut first_of[parts.find(node)];
        *first = node.min(*first);
        cells.entry(*first).or_default().push(Cell { node, column: columns[node], chain: lanes[node], height });
    }
    let parts: Vec<Vec<Cell>> = cells.into_values().collect();
    let widest = 4 + 2 * heights.len().isqrt();
    let candidates = (4..=widest).rev().step_by(1 + widest / 32).map(|width| wrap(&parts, width, heights.len()));
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, positions)| positions).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Cell {
    node: usize,
    column: usize,
    /// Chains are numbered from the longest.
    chain: usize,
    height: f32,
}

/// The graph without the wires that close cycles.
struct Flow {
    order: Vec<usize>,
    feeders: Vec<Vec<usize>>,
    /// The length of the longest path to each box.
    depth: Vec<usize>,
}

impl Flow {
    fn new(count: usize, wires: &[(usize, usize)]) -> Self {
        let mut graph = DiGraph::<(), (), usize>::default();
        (0..count).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(wires);
        let (sources, others): (Vec<_>, Vec<_>) =
            graph.node_indices().partition(|&node| graph.neighbors_directed(node, petgraph::Incoming).next().is_none());
        let mut search = DfsPostOrder::empty(&graph);
        let mut order = Vec::new();
        for start in sources.into_iter().chain(others) {
            search.move_to(start);
            order.extend(std::iter::from_fn(|| search.next(&graph)).map(NodeIndex::index));
        }
        order.reverse();
        let mut rank = vec![0; count];
        order.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
        let mut feeders = vec![Vec::new(); count];
        wires.iter().filter(|(from, to)| rank[*from] < rank[*to]).for_each(|&(from, to)| feeders[to].push(from));
        let mut depth = vec![0; count];
        for &node in &order {
            depth[node] = feeders[node].iter().map(|&feeder| depth[feeder] + 1).max().unwrap_or(0);
        }
        Self { order, feeders, depth }
    }

    /// Each box stands just before the first box that needs it.
    fn columns(&self) -> Vec<usize> {
        let mut columns: Vec<Option<usize>> = vec![None; self.order.len()];
        for &node in self.order.iter().rev() {
            let column = *columns[node].get_or_insert(self.depth[node]);
            for &feeder in &self.feeders[node] {
                columns[feeder] = Some(columns[feeder].map_or(column - 1, |other| other.min(column - 1)));
            }
        }
        columns.into_iter().flatten().collect()
    }

    /// Cuts the graph into chains by walking back from the deepest boxes, and gives each box its chain's number.
    fn lanes(&self) -> Vec<usize> {
        let mut ends: Vec<usize> = (0..self.order.len()).collect();
        ends.sort_by_key(|&node| Reverse(self.depth[node]));
        let mut chains = vec![None; ends.len()];
        for (chain, end) in ends.into_iter().enumerate() {
            let mut next = Some(end).filter(|&end| chains[end].is_none());
            while let Some(node) = next {
                chains[node] = Some(chain);
                next = self.feeders[node]
                    .iter()
                    .copied()
                    .find(|&feeder| chains[feeder].is_none() && self.leads(feeder, node));
            }
        }
        chains.into_iter().flatten().collect()
    }

    /// Whether `feeder` is the box that `node` continues: its first input, unless that skips over another.
    fn leads(&self, feeder: usize, node: usize) -> bool {
        let feeders = &self.feeders[node];
        let skips = |first: usize| feeders.iter().find(|&&other| self.feeders[other].contains(&first));
        feeder == *skips(feeders[0]).unwrap_or(&feeders[0])
    }
}

/// Lays the parts out in bands of `width` columns. Gives the size of the result on screen, and the positions.
fn wrap(parts: &[Vec<Cell>], width: usize, count: usize) -> (f32, Vec<Pos2>) {
    // For each band, the cells of each chain.
    let mut bands: BTreeMap<usize, BTreeMap<usize, Vec<Cell>>> = BTreeMap::new();
    let mut start: usize = 0;
    for part in parts {
        let length = part.iter().map(|cell| cell.column + 1).max().unwrap_or(0);
        if start % width + length > width {
            start = start.next_multiple_of(width);
        }
        for cell in part {
            let (band, column) = ((start + cell.column) / width, (start + cell.column) % width);
            bands.entry(band).or_default().entry(cell.chain).or_default().push(Cell { column, ..*cell });
        }
        start += length;
    }
    let mut positions = vec![Pos2::ZERO; count];
    let (mut top, mut right) = (0.0, 0.0f32);
    for chains in bands.values() {
        // How far down each column is taken.
        let mut floor = vec![top; width];
        for cells in chains.values() {
            let columns = || cells.iter().map(|cell| cell.column);
            let span = columns().min().unwrap_or(0)..=columns().max().unwrap_or(0);
            let y = (floor[span.clone()].iter().copied().fold(top, f32::max) / GRID).ceil() * GRID;
            floor[span].fill(y + GAP / 2.0);
            for cell in cells {
                positions[cell.node] = pos2(cell.column as f32 * (WIDTH + GAP), y);
                floor[cell.column] = y + cell.height + LANE_GAP;
                right = right.max(positions[cell.node].x + WIDTH);
            }
        }
        top = floor.into_iter().fold(top, f32::max) - LANE_GAP + BAND_GAP;
    }
    ((right / ASPECT).max(top - BAND_GAP), positions)
}
