//! Keeps each distinct value once, under a four-byte handle, for as long as it is in use.

use std::{hash::Hash, ops::Index, sync::Arc};

use foldhash::HashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u32);

pub struct Interner<T> {
    slots: HashMap<Arc<T>, Slot>,
    /// Each value with its number of users.
    values: Vec<Option<(Arc<T>, u32)>>,
    free: Vec<Slot>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { slots: HashMap::default(), values: Vec::new(), free: Vec::new() }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub fn put(&mut self, value: T) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            *self.users(slot) += 1;
            return slot;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.values.push(None);
            Slot(self.values.len() as u32 - 1)
        });
        let value = Arc::new(value);
        self.slots.insert(value.clone(), slot);
        self.values[slot.0 as usize] = Some((value, 1));
        slot
    }

    pub fn release(&mut self, slot: Slot) {
        *self.users(slot) -= 1;
        if let Some((value, _)) = self.values[slot.0 as usize].take_if(|(_, users)| *users == 0) {
            self.slots.remove(&value);
            self.free.push(slot);
        }
    }

    fn users(&mut self, slot: Slot) -> &mut u32 {
        &mut self.values[slot.0 as usize].as_mut().expect("a slot outlives its users").1
    }
}

impl<T> Index<Slot> for Interner<T> {
    type Output = T;

    fn index(&self, slot: Slot) -> &T {
        &self.values[slot.0 as usize].as_ref().expect("a slot outlives its users").0
    }
}
