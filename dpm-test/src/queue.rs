//! A queue on the heap, bounded or not.

use dpm_traits::{Priority, ServiceQueue};
use std::collections::VecDeque;

#[derive(Debug)]
pub(crate) struct Queue<T> {
    in_service: Option<T>,
    urgent: VecDeque<T>,
    normal: VecDeque<T>,
    capacity: Option<usize>,
}

impl<T> Queue<T> {
    pub fn new(capacity: Option<u32>) -> Self {
        let capacity = capacity.map(|capacity| capacity as usize);
        Self {
            in_service: None,
            urgent: VecDeque::new(),
            normal: VecDeque::new(),
            capacity,
        }
    }
}

impl<T> ServiceQueue for Queue<T> {
    type Request = T;

    #[inline]
    fn push(&mut self, job: T, priority: Priority) -> Result<(), T> {
        let urgent = priority == Priority::Urgent;
        if self
            .capacity
            .is_some_and(|capacity| self.len() >= capacity + usize::from(urgent))
        {
            return Err(job);
        }
        if urgent {
            &mut self.urgent
        } else {
            &mut self.normal
        }
        .push_back(job);
        Ok(())
    }

    #[inline]
    fn begin(&mut self) -> Option<&T> {
        if self.in_service.is_none() {
            self.in_service = self.urgent.pop_front().or_else(|| self.normal.pop_front());
        }
        self.in_service.as_ref()
    }

    #[inline]
    fn finish(&mut self) -> Option<T> {
        self.in_service.take()
    }

    fn len(&self) -> usize {
        usize::from(self.in_service.is_some()) + self.urgent.len() + self.normal.len()
    }

    fn capacity(&self) -> Option<usize> {
        self.capacity
    }
}
