//! Records sensors into a plain Parquet archive, keeps it healthy and reads it back.

mod acquire;
mod archive;
mod durable;
mod export;
mod filestore;
mod model;
mod parallel;
mod remote;
mod survey;
mod transport;
mod upkeep;

/// What the `avdaq` binary is built from. Not a stable interface: any release may change it.
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($module:ident),*) => {$(
            pub mod $module {
                #[allow(unused_imports)]
                pub use crate::$module::*;
            }
        )*};
    }
    expose!(acquire, archive, durable, export, filestore, model, remote, survey, transport, upkeep);
}
