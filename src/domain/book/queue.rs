//! The orders waiting for one train on one route, as a flat array sorted by terms and age.

use super::interner::Slot;
use crate::domain::order::want::OrderId;

/// Packed to 12 bytes: an order has one for each of its routes and trains.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub struct Posting {
    terms: Slot,
    id: OrderId,
}

impl Posting {
    pub fn new(terms: Slot, id: OrderId) -> Self {
        Self { terms, id }
    }

    pub fn id(self) -> OrderId {
        self.id
    }
}

/// Sorted only when it is next read, so that loading millions of orders costs one sort.
#[derive(Default)]
pub struct Queue {
    postings: Vec<Posting>,
    unsorted: bool,
}

#[derive(PartialEq)]
pub enum Pushed {
    Quietly,
    /// The queue was sorted until now.
    OutOfOrder,
}

impl Queue {
    pub fn push(&mut self, posting: Posting) -> Pushed {
        let unsorts = !self.unsorted && self.postings.last().is_some_and(|last| *last > posting);
        self.unsorted |= unsorts;
        if self.postings.len() == self.postings.capacity() {
            // Doubling would leave a third of the book's largest part empty.
            self.postings.reserve_exact(self.postings.len() / 4 + 2);
        }
        self.postings.push(posting);
        if unsorts { Pushed::OutOfOrder } else { Pushed::Quietly }
    }

    /// Returns how many are left.
    pub fn remove(&mut self, posting: Posting) -> usize {
        self.sort();
        if let Ok(index) = self.postings.binary_search(&posting) {
            self.postings.remove(index);
        }
        self.postings.len()
    }

    pub fn sort(&mut self) {
        if std::mem::take(&mut self.unsorted) {
            // The stable sort merges a short new tail into the sorted run in linear time.
            self.postings.sort();
        }
    }

    pub fn digest(&self) -> u64 {
        self.postings.iter().fold(0, |sum, posting| sum.wrapping_add_signed(posting.id().0))
    }

    pub fn pack(&mut self) {
        self.sort();
        self.postings.shrink_to_fit();
    }

    /// Runs of equal terms, found without reading the orders within them.
    pub fn groups(&self) -> impl Iterator<Item = (Slot, &[Posting])> {
        debug_assert!(!self.unsorted);
        let mut rest = self.postings.as_slice();
        std::iter::from_fn(move || {
            let terms = rest.first()?.terms;
            let group = rest.split_off(..rest.partition_point(|next| next.terms == terms))?;
            Some((terms, group))
        })
    }
}
