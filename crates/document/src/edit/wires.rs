//! Edits to wires, which are written as chains.

use super::tree::LONG_LINE;
use super::{Draft, Item, Tree};
use crate::Pin;
use crate::wire::{ARROW, stops};

impl Draft {
    /// Adds a wire, as the next step of a chain that ends at `from` if there is one.
    pub fn connect<'a>(&mut self, from: impl Into<Pin<'a>>, to: impl Into<Pin<'a>>) {
        let (from, to) = (from.into(), to.into());
        let ending = format!("{ARROW} {from}");
        let has_room = |chain: &str| chain.ends_with(&ending) && chain.len() + to.box_name.len() < LONG_LINE;
        // A port in the middle of a chain would be read as an input.
        let chains = self.existing("wires").flat_map(|table| table.items.iter_mut().rev());
        let open_end = chains.filter(|_| from.port.is_none()).find(|chain| chain.value.text().is_some_and(has_room));
        match open_end {
            Some(chain) => chain.value = Tree::string(&format!("{} {ARROW} {to}", chain.value.text().unwrap_or(""))),
            None => self.add_chain(&format!("{from} {ARROW} {to}")),
        }
    }

    /// Adds wires in the file's notation: `"raw -> taper -> match.y"`.
    pub fn add_chain(&mut self, chain: &str) {
        self.push_row("wires", Item::unnamed(Tree::string(chain)));
    }

    /// Removes the wires for which `keep(from, to)` is false, breaking chains where it must.
    pub fn retain_links(&mut self, mut keep: impl FnMut(Pin, Pin) -> bool) {
        self.rewrite_chains(|chain, is_box| {
            let pins: Vec<Pin> = stops(chain, is_box).iter().map(|stop| stop.pin(chain)).collect();
            let from = |index: usize| Pin { port: pins[index].port.filter(|_| index == 0), ..pins[index] };
            let kept: Vec<bool> = (1..pins.len()).map(|index| keep(from(index - 1), pins[index])).collect();
            if !kept.contains(&false) {
                return None;
            }
            let mut pieces: Vec<String> = Vec::new();
            for index in (0..kept.len()).filter(|&index| kept[index]) {
                let step = format!(" {ARROW} {}", pins[index + 1]);
                match pieces.last_mut() {
                    Some(piece) if kept[index - 1] => piece.push_str(&step),
                    _ => pieces.push(format!("{}{step}", from(index))),
                }
            }
            Some(pieces)
        });
    }

    pub(super) fn rename_in_wires(&mut self, old: &str, new: &str) {
        self.rewrite_chains(|chain, is_box| {
            let mut renamed = chain.to_owned();
            for stop in stops(chain, is_box).into_iter().rev().filter(|stop| stop.pin(chain).box_name == old) {
                renamed.replace_range(stop.box_name, new);
            }
            (renamed != chain).then(|| vec![renamed])
        });
    }

    /// Replaces each chain for which `rewrite` gives pieces by those pieces.
    fn rewrite_chains(&mut self, mut rewrite: impl FnMut(&str, &dyn Fn(&str) -> bool) -> Option<Vec<String>>) {
        let names = std::mem::take(&mut self.box_names);
        for table in self.existing("wires") {
            let mut emptied = Vec::new();
            let mut index = 0;
            while let Some(item) = table.items.get_mut(index) {
                let pieces = item.value.text().and_then(|chain| rewrite(chain, &|name| names.contains(name)));
                emptied.push(pieces.as_ref().is_some_and(Vec::is_empty));
                let mut pieces = pieces.iter().flatten().map(|piece| Tree::string(piece));
                if let Some(first) = pieces.next() {
                    item.value = first;
                }
                index += 1;
                for piece in pieces {
                    table.insert(index, Item::unnamed(piece));
                    emptied.push(false);
                    index += 1;
                }
            }
            let mut emptied = emptied.into_iter();
            table.retain(|_| emptied.next() != Some(true));
        }
        self.box_names = names;
    }
}
