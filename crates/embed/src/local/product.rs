//! Bytes times a matrix of 8-bit weights, with exact sums.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

#[cfg(target_arch = "x86_64")]
use super::tiles::{Instructions, Panels};

type IntegerGemm = GemmExecutor<u8, i8, i32>;

pub enum Matrix {
    #[cfg(target_arch = "x86_64")]
    Tiled(Panels),
    Portable(PackedBMatrix<i8>),
}

impl Matrix {
    /// Whether this CPU adds pairs of products in 16 bits.
    pub fn may_saturate() -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(instructions) = Instructions::available().next() {
            return instructions.may_saturate();
        }
        IntegerGemm::new().may_saturate()
    }

    /// `weights` has a row of `depth` for each output.
    pub fn new(weights: &[i8], depth: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(panels) = Instructions::available().next().and_then(|it| Panels::new(it, weights, depth))
        {
            return Self::Tiled(panels);
        }
        let matrix = NdTensorView::from_data([weights.len() / depth, depth], weights);
        Self::Portable(IntegerGemm::new().prepack_b(matrix.transposed()))
    }

    /// Hands `take` a row's number, the first of some outputs, and their sums, which may run past the last output.
    pub fn multiply(&self, inputs: &[u8], mut take: impl FnMut(usize, usize, &[i32])) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Tiled(panels) => panels.multiply(inputs, take),
            Self::Portable(weights) => {
                let (rows, width) = (inputs.len() / weights.rows(), weights.cols());
                let (inputs, mut sums) =
                    (NdTensorView::from_data([rows, weights.rows()], inputs), vec![0; rows * width]);
                IntegerGemm::new()
                    .gemm(
                        &mut sums,
                        GemmInputA::Unpacked(inputs),
                        GemmInputB::Packed(weights),
                        GemmOptions::default(),
                    )
                    .expect("shapes were checked at load");
                sums.chunks_exact(width).enumerate().for_each(|(row, sums)| take(row, 0, sums));
            }
        }
    }
}
