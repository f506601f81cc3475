//! The orders waiting for one train on one route, sorted by terms and then by age.

use smallvec::SmallVec;

use super::{
    entries::{Entries, Handle, push_sparingly},
    interner::Slot,
};

/// The most orders in one piece of a queue, and so the most that adding or removing one moves.
const PIECE: usize = 4096;

/// No piece is empty.
#[derive(Default)]
pub struct Queue(SmallVec<[Vec<Handle>; 1]>);

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For an order that comes after all that are here.
    pub fn push(&mut self, order: Handle) {
        match self.0.last_mut().filter(|piece| piece.len() < PIECE) {
            Some(piece) => push_sparingly(piece, order),
            None => self.0.push(vec![order]),
        }
    }

    pub fn insert(&mut self, order: Handle, entries: &Entries) {
        let Some((index, place)) = self.find(order, entries) else { return self.push(order) };
        let piece = &mut self.0[index];
        push_sparingly(piece, order);
        piece[place..].rotate_right(1);
        if piece.len() > PIECE {
            let second_half = piece.split_off(PIECE / 2);
            piece.shrink_to_fit();
            self.0.insert(index + 1, second_half);
        }
    }

    pub fn remove(&mut self, order: Handle, entries: &Entries) {
        let found = self.find(order, entries);
        if let Some((index, place)) = found.filter(|&(index, place)| self.0[index][place] == order)
        {
            self.0[index].remove(place);
            if self.0[index].is_empty() {
                self.0.remove(index);
            }
        }
    }

    /// The piece and the place of the first order that does not come before this one.
    fn find(&self, order: Handle, entries: &Entries) -> Option<(usize, usize)> {
        let key = entries[order].queue_key();
        let is_before = |other: &Handle| entries[*other].queue_key() < key;
        let index = self.0.partition_point(|piece| piece.last().is_some_and(is_before));
        Some((index, self.0.get(index)?.partition_point(is_before)))
    }

    pub fn digest(&self, entries: &Entries) -> u64 {
        self.0.iter().flatten().fold(0, |sum, order| sum.wrapping_add_signed(entries[*order].id.0))
    }

    pub fn shrink(&mut self) {
        self.0.iter_mut().for_each(Vec::shrink_to_fit);
    }

    /// Runs of equal terms, found without reading the orders within them. A run ends with its piece.
    pub fn groups<'a>(
        &'a self,
        entries: &'a Entries,
    ) -> impl Iterator<Item = (Slot, &'a [Handle])> {
        self.0.iter().flat_map(move |piece| {
            let mut rest = piece.as_slice();
            std::iter::from_fn(move || {
                let terms = entries[*rest.first()?].terms;
                let length = rest.partition_point(|next| entries[*next].terms == terms);
                Some((terms, rest.split_off(..length)?))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::domain::{
        book::{entries::Entry, interner::Interner},
        order::want::OrderId,
    };

    #[test]
    fn a_queue_of_many_pieces_stays_sorted_as_orders_come_and_go() {
        let (mut queue, mut entries) = (Queue::default(), Entries::default());
        let mut terms = Interner::default();
        let scrambled = (0..20_000).map(|n| n * 7919 % 20_000);
        let mut add = |id: i64| {
            let slot = terms.put(id % 3);
            let (trains, buyer) = Default::default();
            let entry = Entry { id: OrderId(id), terms: slot, itinerary: slot, trains, buyer };
            let handle = entries.insert(entry);
            queue.insert(handle, &entries);
            handle
        };
        let handles = scrambled.map(&mut add).collect_vec();
        let (gone, kept): (Vec<Handle>, Vec<Handle>) = handles
            .into_iter()
            .partition(|one| entries[*one].id.0 % 3 == 1 || entries[*one].id.0 < 900);
        gone.iter().for_each(|one| queue.remove(*one, &entries));

        assert!(queue.0.iter().all(|piece| (1..=PIECE).contains(&piece.len())));
        let groups = queue.groups(&entries);
        let listed = groups.flat_map(|(slot, orders)| orders.iter().map(move |one| (slot, *one)));
        let expected = kept.into_iter().sorted_by_key(|one| entries[*one].queue_key());
        assert!(listed.eq(expected.map(|one| (entries[one].terms, one))));
    }
}
