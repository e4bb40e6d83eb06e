//! The plainest queue that keeps deadlines and counts failures.

use dpm_traits::{Instant, Priority, ServiceQueue, Waiting};

struct Queued {
    request: usize,
    waiting: Waiting,
    failures: u8,
}

pub(crate) struct Queue {
    in_service: Option<Queued>,
    /// In the order of service.
    rest: Vec<Queued>,
    capacity: Option<usize>,
}

impl Queue {
    pub fn new(capacity: Option<u32>) -> Self {
        Self {
            in_service: None,
            rest: Vec::new(),
            capacity: capacity.map(|capacity| capacity as usize),
        }
    }

    fn insert(&mut self, queued: Queued) {
        self.rest.push(queued);
        (self.rest).sort_by_key(|queued| (queued.failures, queued.waiting.rank()));
    }
}

impl ServiceQueue for Queue {
    type Request = usize;

    fn push(&mut self, request: usize, priority: Priority) -> Result<(), usize> {
        let (since, demand) = (Instant::ZERO, priority.into());
        self.push_with(request, Waiting { since, demand })
    }

    fn push_with(&mut self, request: usize, waiting: Waiting) -> Result<(), usize> {
        let spare = usize::from(waiting.demand.priority == Priority::Urgent);
        if self.capacity.is_some_and(|room| self.len() >= room + spare) {
            return Err(request);
        }
        self.insert(Queued {
            request,
            waiting,
            failures: 0,
        });
        Ok(())
    }

    fn begin(&mut self) -> Option<&usize> {
        if self.in_service.is_none() && !self.rest.is_empty() {
            self.in_service = Some(self.rest.remove(0));
        }
        self.in_service.as_ref().map(|queued| &queued.request)
    }

    fn finish(&mut self) -> Option<usize> {
        self.in_service.take().map(|queued| queued.request)
    }

    fn set_aside(&mut self) -> Result<(), usize> {
        if let Some(mut queued) = self.in_service.take() {
            queued.failures = queued.failures.saturating_add(1);
            self.insert(queued);
        }
        Ok(())
    }

    fn failures(&self) -> Option<u8> {
        Some(self.in_service.as_ref().map_or(0, |queued| queued.failures))
    }

    fn remove(&mut self, unwanted: &mut dyn FnMut(&usize) -> bool) -> Option<(usize, Waiting)> {
        let place = self
            .rest
            .iter()
            .position(|queued| unwanted(&queued.request))?;
        let queued = self.rest.remove(place);
        Some((queued.request, queued.waiting))
    }

    fn waiting(&self, place: usize) -> Option<Waiting> {
        let queued = self.in_service.iter().chain(&self.rest).nth(place);
        queued.map(|queued| queued.waiting)
    }

    fn len(&self) -> usize {
        usize::from(self.in_service.is_some()) + self.rest.len()
    }

    fn capacity(&self) -> Option<usize> {
        self.capacity
    }
}
