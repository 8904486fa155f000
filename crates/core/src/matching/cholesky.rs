//! Solving a small symmetric positive-definite system.

/// Solves `A·x = b`. `matrix` is `A` row by row, of which only the lower triangle is read.
/// `None` if `A` is not positive definite.
pub(super) fn solve(mut matrix: Vec<f64>, b: &[f64]) -> Option<Vec<f64>> {
    let size = b.len();
    for row in 0..size {
        for column in 0..=row {
            let settled = dot(&matrix[row * size..][..column], &matrix[column * size..][..column]);
            let rest = matrix[row * size + column] - settled;
            matrix[row * size + column] = if column < row {
                rest / matrix[column * size + column]
            } else {
                (rest > 0.0).then(|| rest.sqrt())?
            };
        }
    }
    let mut x = b.to_vec();
    for row in 0..size {
        x[row] = (x[row] - dot(&matrix[row * size..][..row], &x[..row])) / matrix[row * size + row];
    }
    for row in (0..size).rev() {
        x[row] /= matrix[row * size + row];
        for above in 0..row {
            x[above] -= matrix[row * size + above] * x[row];
        }
    }
    Some(x)
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_a_known_system() {
        let x = solve(vec![4.0, 0.0, 0.0, 2.0, 5.0, 0.0, 1.0, 3.0, 6.0], &[3.0, 1.0, 13.0]).unwrap();
        for (found, expected) in x.iter().zip([1.0, -2.0, 3.0]) {
            assert!((found - expected).abs() < 1e-12, "{x:?}");
        }
    }

    #[test]
    fn refuses_an_indefinite_matrix() {
        assert_eq!(solve(vec![1.0, 0.0, 2.0, 1.0], &[1.0, 1.0]), None);
    }
}
