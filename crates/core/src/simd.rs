//! Lets plain loops use the widest instructions of the CPU that they run on.

use rten_simd::{Isa, SimdOp};

/// Compiles `work`, which must be inlined, for each instruction set, and runs this CPU's version.
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);

    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }

    Work(work).dispatch()
}
