//! A book's orders in one flat array, so that a queue names each in four bytes.

use std::{hash::BuildHasher, ops::Index};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::interner::Slot;
use crate::domain::order::{
    Buyer,
    want::{OrderId, Trains},
};

/// 48 bytes: there are millions.
pub struct Entry {
    pub id: OrderId,
    pub terms: Slot,
    pub itinerary: Slot,
    pub trains: Trains,
    pub buyer: Buyer,
}

impl Entry {
    /// What queues are sorted by.
    pub fn queue_key(&self) -> (Slot, OrderId) {
        (self.terms, self.id)
    }
}

/// Where an entry is. It is used again once its order has gone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Handle(u32);

#[derive(Default)]
pub struct Entries {
    all: Vec<Entry>,
    by_id: HashTable<Handle>,
    free: Vec<Handle>,
}

impl Entries {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn handles(&self) -> impl Iterator<Item = Handle> {
        self.by_id.iter().copied()
    }

    pub fn find(&self, id: OrderId) -> Option<Handle> {
        self.by_id.find(hash(id), |handle| self[*handle].id == id).copied()
    }

    pub fn get(&self, id: OrderId) -> Option<&Entry> {
        Some(&self[self.find(id)?])
    }

    /// For an order that is not here.
    pub fn insert(&mut self, entry: Entry) -> Handle {
        let id = entry.id;
        let handle = self.free.pop().unwrap_or(Handle(self.all.len() as u32));
        match self.all.get_mut(handle.0 as usize) {
            Some(place) => *place = entry,
            None => push_sparingly(&mut self.all, entry),
        }
        self.by_id.insert_unique(hash(id), handle, |other| hash(self.all[other.0 as usize].id));
        handle
    }

    pub fn remove(&mut self, handle: Handle) {
        if let Ok(found) = self.by_id.find_entry(hash(self[handle].id), |other| *other == handle) {
            found.remove();
            self.free.push(handle);
        }
    }

    pub fn shrink(&mut self) {
        self.all.shrink_to_fit();
    }
}

impl Index<Handle> for Entries {
    type Output = Entry;

    fn index(&self, handle: Handle) -> &Entry {
        &self.all[handle.0 as usize]
    }
}

impl Index<OrderId> for Entries {
    type Output = Entry;

    fn index(&self, id: OrderId) -> &Entry {
        self.get(id).expect("the order is watching")
    }
}

fn hash(id: OrderId) -> u64 {
    FixedState::default().hash_one(id)
}

/// Doubling would leave a third of the book empty.
pub fn push_sparingly<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 4 + 2);
    }
    list.push(item);
}
