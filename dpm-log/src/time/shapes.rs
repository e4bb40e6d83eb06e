//! A cache for what a pattern finds in texts that differ only in their digits.
//!
//! A regex takes most of a microsecond to place its groups, and a log has only a few such shapes.

use std::collections::HashMap;

#[derive(Clone, Default)]
pub struct Shapes<T> {
    shape: Vec<u8>,
    last: Option<T>,
    known: HashMap<Vec<u8>, T>,
}

impl<T: Clone> Shapes<T> {
    /// What `analyse` makes of `text` with every digit set to 0.
    pub fn get(&mut self, text: &[u8], analyse: impl FnOnce(&[u8]) -> T) -> &T {
        let shape = text
            .iter()
            .map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
        if !shape.clone().eq(self.shape.iter().copied()) {
            self.shape.clear();
            self.shape.extend(shape);
            self.last = None;
        }
        self.last.get_or_insert_with(|| {
            self.known.get(&self.shape).cloned().unwrap_or_else(|| {
                let found = analyse(&self.shape);
                if self.known.len() < 4_096 && text.len() < 256 {
                    self.known.insert(self.shape.clone(), found.clone());
                }
                found
            })
        })
    }
}
