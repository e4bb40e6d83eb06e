//! Writes the same forwarding for each kind of `Managed`.

/// Implements a trait for `asynch` or `blocking` `Managed`, wherever its driver `T` has that trait.
///
/// An async one is shared with its `run`, so only a reference to it has the traits.
macro_rules! implement {
    (asynch: $($rest:tt)*) => {
        implement!(@ asynch [&] $($rest)*);
    };
    (blocking: $($rest:tt)*) => {
        implement!(@ blocking [&] $($rest)*);
        implement!(@ blocking [] $($rest)*);
    };
    (@ $kind:ident [$($ref:tt)?] $([$A:ident: $bound:path])? $trait:path $(, in $Wrapper:ident)? { $($body:tt)* }) => {
        impl<T, P, C, const N: usize, Tag $(, $A: $bound)?> $trait
            for $($ref)? implement!(@ type $($Wrapper)?, $crate::$kind::Managed<T, P, C, N, Tag>)
        where
            T: $crate::$kind::Suspend<Tag> + $trait,
            P: dpm_traits::Policy,
            C: $crate::$kind::Supply,
        {
            $($body)*
        }
    };
    (@ type, $managed:ty) => { $managed };
    (@ type $Wrapper:ident, $managed:ty) => { $Wrapper<$managed> };
}

/// Methods that get the driver, and call its method of the same name.
macro_rules! methods {
    (asynch: $(fn $name:ident($($arg:ident: $type:ty),*) -> $output:ty;)*) => {$(
        async fn $name(&mut self $(, $arg: $type)*) -> Result<$output, Self::Error> {
            let mut driver = self.get().await?;
            T::$name(&mut driver $(, $arg)*).await.map_err($crate::error::CallError::Driver)
        }
    )*};
    (blocking: $(fn $name:ident($($arg:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $name(&mut self $(, $arg: $type)*) -> Result<$output, Self::Error> {
            let mut driver = self.get()?;
            T::$name(&mut driver $(, $arg)*).map_err($crate::error::CallError::Driver)
        }
    )*};
}

/// The `ErrorType` of both kinds of `Managed`.
macro_rules! error_type {
    ($trait:path $(, in $Wrapper:ident)?) => {
        error_type!(@ asynch $trait $(, in $Wrapper)?);
        error_type!(@ blocking $trait $(, in $Wrapper)?);
    };
    (@ $kind:ident $trait:path $(, in $Wrapper:ident)?) => {
        implement!($kind: $trait $(, in $Wrapper)? {
            type Error = $crate::error::CallError<
                <T as $trait>::Error,
                <T as $crate::$kind::Suspend<Tag>>::Error,
            >;
        });
    };
}

pub(super) use {error_type, implement, methods};
