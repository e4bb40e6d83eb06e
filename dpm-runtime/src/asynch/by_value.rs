//! A `Suspend` for drivers whose transitions consume them.

use super::suspend::Suspend;
use crate::part::Work;
use core::fmt::{self, Debug};
use core::pin::Pin;

/// Holds a driver whose `sleep` and `wake` take it by value, as type states do.
///
/// Dropping such a future would drop the driver. So this keeps the future in a place of its own, and
/// the next transition first finishes any that was cut short.
///
/// `T` is an enum of the driver's states. `change` takes it to the state that the [`Work`] asks for,
/// and gives it back with the outcome.
///
/// ```
/// use core::pin::pin;
/// use dpm_runtime::{ByValue, Suspend, sans_io::Work};
/// # struct Awake;
/// # struct Asleep;
/// # impl Awake { async fn sleep(self) -> Asleep { Asleep } }
/// # impl Asleep { async fn wake(self) -> Awake { Awake } }
///
/// enum Radio { Awake(Awake), Asleep(Asleep) }
///
/// let place = pin!(None);
/// let mut radio = ByValue::new(Radio::Awake(Awake), place, async |radio, work| {
///     let radio = match (radio, work) {
///         (Radio::Awake(radio), Work::Suspend(_)) => Radio::Asleep(radio.sleep().await),
///         (Radio::Asleep(radio), Work::Resume) => Radio::Awake(radio.wake().await),
///         (radio, _) => radio,
///     };
///     (radio, Ok::<(), ()>(()))
/// });
/// embassy_futures::block_on(radio.suspend(0)).unwrap();
/// assert!(matches!(radio.driver(), Some(Radio::Asleep(_))));
/// ```
pub struct ByValue<'a, T, F, C> {
    driver: Option<T>,
    /// Has the driver, whenever `driver` has not.
    transition: Pin<&'a mut Option<F>>,
    change: C,
}

impl<'a, T, E, F, C> ByValue<'a, T, F, C>
where
    F: Future<Output = (T, Result<(), E>)>,
    C: FnMut(T, Work) -> F,
{
    /// `place` is `pin!(None)`.
    pub fn new(driver: T, mut place: Pin<&'a mut Option<F>>, change: C) -> Self {
        place.set(None);
        Self {
            driver: Some(driver),
            transition: place,
            change,
        }
    }

    /// The driver. Under a guard it is always there, in the state that `Work::Resume` gave it.
    pub fn driver(&mut self) -> Option<&mut T> {
        self.driver.as_mut()
    }

    async fn carry_out(&mut self, work: Work) -> Result<(), E> {
        // Nobody waits for the outcome of one that was cut short.
        _ = self.finish().await;
        let transition = self.driver.take().map(|driver| (self.change)(driver, work));
        self.transition.set(transition);
        self.finish().await
    }

    async fn finish(&mut self) -> Result<(), E> {
        let Some(transition) = self.transition.as_mut().as_pin_mut() else {
            return Ok(());
        };
        let (driver, outcome) = transition.await;
        self.driver = Some(driver);
        self.transition.set(None);
        outcome
    }
}

impl<T, E: Debug, F, C> Suspend for ByValue<'_, T, F, C>
where
    F: Future<Output = (T, Result<(), E>)>,
    C: FnMut(T, Work) -> F,
{
    type Error = E;

    fn suspend(&mut self, depth: u8) -> impl Future<Output = Result<(), E>> {
        self.carry_out(Work::Suspend(depth))
    }

    fn resume(&mut self) -> impl Future<Output = Result<(), E>> {
        self.carry_out(Work::Resume)
    }
}

impl<T: Debug, F, C> Debug for ByValue<'_, T, F, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ByValue").field(&self.driver).finish()
    }
}
