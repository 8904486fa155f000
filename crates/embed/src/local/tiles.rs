//! The integer product on x86, for few rows: a question reads every weight once, so memory sets its pace.
//!
//! Weights lie in the order in which they are read, in panels of a few registers' outputs. While the rows pass
//! over one panel, a tile of them at a time, the next panel is fetched.

#![allow(unsafe_code, reason = "intrinsics")]

use std::arch::x86_64::*;

/// One instruction multiplies four inputs by four weights in each lane.
const GROUP: usize = 4;

/// The weights of one group of inputs for 16 outputs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([[i8; GROUP]; 16]);

/// One that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Instructions(Set);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Set {
    Avx512Vnni,
    AvxVnni,
    Avx2,
}

impl Instructions {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let has_avx2 = is_x86_feature_detected!("avx2");
        let sets = [
            (Set::Avx512Vnni, is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")),
            (Set::AvxVnni, has_avx2 && is_x86_feature_detected!("avxvnni")),
            (Set::Avx2, has_avx2),
        ];
        sets.into_iter().filter_map(|(set, is_there)| is_there.then_some(Self(set)))
    }

    pub fn may_saturate(self) -> bool {
        self.0 == Set::Avx2
    }

    fn lines_of_panel(self) -> usize {
        if self.0 == Set::Avx512Vnni { 4 } else { 1 }
    }
}

pub struct Panels {
    instructions: Instructions,
    groups: usize,
    /// By panel, then by group.
    lines: Vec<Line>,
}

impl Panels {
    /// `weights` has a row of `depth` for each output. `None` unless rows are made of whole groups.
    pub fn new(instructions: Instructions, weights: &[i8], depth: usize) -> Option<Self> {
        depth.is_multiple_of(GROUP).then_some(())?;
        let (across, groups) = (instructions.lines_of_panel(), depth / GROUP);
        let panels = (weights.len() / depth).div_ceil(16 * across);
        let mut lines = vec![Line([[0; GROUP]; 16]); panels * groups * across];
        for (output, row) in weights.chunks_exact(depth).enumerate() {
            let first = output / (16 * across) * groups * across + output / 16 % across;
            for (line, group) in lines[first..].iter_mut().step_by(across).zip(row.as_chunks().0) {
                line.0[output % 16] = *group;
            }
        }
        Some(Self { instructions, groups, lines })
    }

    /// Hands `take` a row's number, the first of some outputs, and their sums, which may run past the last output.
    pub fn multiply(&self, inputs: &[u8], take: impl FnMut(usize, usize, &[i32])) {
        // SAFETY: `Instructions` are made only of what the CPU has.
        unsafe {
            match self.instructions.0 {
                Set::Avx512Vnni => self.with_avx512_vnni(inputs, take),
                Set::AvxVnni => self.with_avx_vnni(inputs, take),
                Set::Avx2 => self.with_avx2(inputs, take),
            }
        }
    }
}

/// The product with `$across` registers of `$lanes` sums for each row of a tile, and a version of the tile for each
/// of its `$heights`, the greatest of which fills the registers.
macro_rules! product {
    ($name:ident, $features:literal, $register:ty, $across:literal x $lanes:literal, [$($heights:literal)*],
     $splat:ident, $add_products:expr) => {
        impl Panels {
            #[target_feature(enable = $features)]
            fn $name(&self, inputs: &[u8], mut take: impl FnMut(usize, usize, &[i32])) {
                #[target_feature(enable = $features)]
                #[inline(never)]
                fn tile<const HEIGHT: usize>(
                    rows: &[[u8; GROUP]],
                    panel: &[[$register; $across]],
                    (mut ahead, stride): (*const i8, usize),
                    out: &mut [[$register; $across]],
                ) {
                    let rows = rows[..HEIGHT * panel.len()].as_ptr();
                    let mut sums = [[$splat(0); $across]; HEIGHT];
                    for (group, weights) in panel.iter().enumerate() {
                        for part in 0..$across / 2 {
                            _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(part * stride / 2));
                        }
                        ahead = ahead.wrapping_add(stride);
                        for row in 0..HEIGHT {
                            // SAFETY: it is within the slice above. The compiler would check each of these reads.
                            let inputs = $splat(i32::from_le_bytes(unsafe { *rows.add(row * panel.len() + group) }));
                            for place in 0..$across {
                                sums[row][place] = $add_products(sums[row][place], inputs, weights[place]);
                            }
                        }
                    }
                    out.copy_from_slice(&sums);
                }

                const TALLEST: usize = [$($heights),*].len();
                // SAFETY: lines are aligned for any register, and any bits are a register's value.
                let weights = unsafe { self.lines.align_to::<[$register; $across]>().1 };
                let (inputs, rows) = (inputs.as_chunks::<GROUP>().0, inputs.len() / GROUP / self.groups);
                let (tiles, mut sums) = (rows.div_ceil(TALLEST), [[$splat(0); $across]; TALLEST]);
                let stride = size_of::<[$register; $across]>().div_ceil(tiles.max(1));
                for (number, panel) in weights.chunks_exact(self.groups).enumerate() {
                    let next = panel.as_ptr_range().end.cast::<i8>();
                    for turn in 0..tiles {
                        let (first, end) = (turn * rows / tiles, (turn + 1) * rows / tiles);
                        let ahead = (next.wrapping_add(turn * stride * self.groups), stride);
                        let (inputs, sums) = (&inputs[first * self.groups..], &mut sums[..end - first]);
                        match sums.len() {
                            $($heights => tile::<$heights>(inputs, panel, ahead, sums),)*
                            _ => unreachable!("rows are shared out evenly"),
                        }
                        // SAFETY: a register is so many integers.
                        let sums = unsafe { sums.align_to::<[i32; $across * $lanes]>().1 };
                        for (row, sums) in (first..).zip(sums) {
                            take(row, number * $across * $lanes, sums);
                        }
                    }
                }
            }
        }
    };
}

product!(with_avx512_vnni, "avx512f,avx512vnni", __m512i, 4 x 16, [1 2 3 4 5 6], _mm512_set1_epi32, _mm512_dpbusd_epi32);
product!(with_avx_vnni, "avx2,avxvnni", __m256i, 2 x 8, [1 2 3 4 5 6], _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
product!(with_avx2, "avx2", __m256i, 2 x 8, [1 2 3 4 5], _mm256_set1_epi32, add_products_in_pairs);

#[target_feature(enable = "avx2")]
#[inline]
fn add_products_in_pairs(sums: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
    _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights), _mm256_set1_epi16(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_of_this_cpu_gives_the_exact_sums() {
        let shapes = (1..=13).map(|rows| (rows, 12, 70)).chain([(0, 4, 1), (1, 4, 1), (31, 388, 129)]);
        for (rows, depth, outputs) in shapes {
            let weights = Vec::from_iter((0..outputs * depth).map(|n| ((n * 37 % 183) as i32 - 91) as i8));
            let inputs = Vec::from_iter((0..rows * depth).map(|n| (n * 101 % 181) as u8));
            let dot = |x: &[u8], w: &[i8]| x.iter().zip(w).map(|(x, w)| i32::from(*x) * i32::from(*w)).sum();
            let expected: Vec<Vec<i32>> =
                inputs.chunks(depth).map(|x| weights.chunks(depth).map(|w| dot(x, w)).collect()).collect();
            for instructions in Instructions::available() {
                let mut found = vec![vec![]; rows];
                Panels::new(instructions, &weights, depth).unwrap().multiply(&inputs, |row, first, sums| {
                    assert_eq!(first, found[row].len());
                    found[row].extend(sums.iter().take(outputs - first).copied());
                });
                assert_eq!(found, expected, "{instructions:?}");
            }
        }
    }
}
