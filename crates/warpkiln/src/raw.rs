//! For programs that use [`cust`] directly. A typed launch needs none of this.

#[doc(inline)]
pub use crate::__launch_cooperative as launch_cooperative;
#[doc(hidden)]
pub use crate::on_cust::launch::{__argument, __launch_all_at_once};
pub use crate::{
    calls::init::init,
    on_cust::{
        calls::{finished, quick_init},
        launch::resident_blocks,
        typed::adopt_module,
    },
};
pub use warpkiln_driver as driver;
