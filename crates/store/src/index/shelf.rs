//! One space's vectors in this process: scanned while they are few, and then in a graph.

use std::{collections::HashMap, slice};

use askonce_core::vector::{Vector, fixed_point_cosine};
use usearch::{Index, IndexOptions, MetricKind, ScalarKind, f16};

use super::{
    held_rows::Lull,
    tuning::{BUILD_BREADTH, LARGE_SPACE, SEARCH_BREADTH},
};
use crate::{Result, StoreError};

const LEAST_GROWTH: usize = 1_000;

#[derive(Default)]
pub(super) struct Shelf {
    /// It has the rows up to the one of this number.
    pub read_to: i64,
    /// And all that there were at this time.
    pub read_in: Option<Lull>,
    vectors: Vectors,
}

enum Vectors {
    Flat(HashMap<i64, Vec<i16>>),
    Graph(Index),
}

impl Default for Vectors {
    fn default() -> Self {
        Self::Flat(HashMap::new())
    }
}

/// Its "half floats" are in fixed point, which any CPU multiplies quickly. usearch only stores them.
fn graph(dimensions: usize) -> Result<Index> {
    let mut graph = Index::new(&IndexOptions {
        dimensions,
        metric: MetricKind::IP,
        quantization: ScalarKind::F16,
        expansion_add: BUILD_BREADTH,
        expansion_search: SEARCH_BREADTH,
        ..IndexOptions::default()
    })
    .map_err(StoreError::index)?;
    graph.change_metric::<f16>(Box::new(move |one, other| {
        // SAFETY: usearch passes two of its vectors, or a query, whose length it has checked.
        #[allow(unsafe_code)]
        let [one, other] =
            [one, other].map(|it| f16::to_i16s(unsafe { slice::from_raw_parts(it, dimensions) }));
        1.0 - fixed_point_cosine(one, other)
    }));
    Ok(graph)
}

impl Shelf {
    pub fn with_graph(dimensions: usize) -> Result<Self> {
        Ok(Self { vectors: Vectors::Graph(graph(dimensions)?), ..Self::default() })
    }

    pub fn is_flat(&self) -> bool {
        matches!(self.vectors, Vectors::Flat(_))
    }

    pub fn len(&self) -> usize {
        match &self.vectors {
            Vectors::Flat(vectors) => vectors.len(),
            Vectors::Graph(graph) => graph.size(),
        }
    }

    pub fn needs_graph(&self) -> bool {
        self.is_flat() && self.len() as i64 >= LARGE_SPACE
    }

    pub fn add(&mut self, rows: Vec<(i64, i64, Vector)>) -> Result<()> {
        for (number, id, vector) in rows {
            // Two searches may have read the same rows.
            if number <= self.read_to {
                continue;
            }
            match &mut self.vectors {
                Vectors::Flat(vectors) => drop(vectors.insert(id, vector.to_fixed_point())),
                Vectors::Graph(graph) if graph.contains(id.cast_unsigned()) => {}
                Vectors::Graph(graph) => {
                    if graph.size() == graph.capacity() {
                        // usearch refuses more searches at once than it has reserved room for.
                        let searchers = 4 * std::thread::available_parallelism().map_or(1, usize::from);
                        let capacity = graph.capacity() * 3 / 2 + LEAST_GROWTH;
                        graph.reserve_capacity_and_threads(capacity, searchers).map_err(StoreError::index)?;
                    }
                    graph
                        .add(id.cast_unsigned(), f16::from_i16s(&vector.to_fixed_point()))
                        .map_err(StoreError::index)?;
                }
            }
            self.read_to = number;
        }
        Ok(())
    }

    pub fn remove(&mut self, ids: impl Iterator<Item = i64>) -> Result<()> {
        for id in ids {
            match &mut self.vectors {
                Vectors::Flat(vectors) => drop(vectors.remove(&id)),
                Vectors::Graph(graph) => drop(graph.remove(id.cast_unsigned()).map_err(StoreError::index)?),
            }
        }
        Ok(())
    }

    pub fn nearest(&self, to: &Vector, count: usize) -> Result<HashMap<i64, Vector>> {
        let mut values = to.to_fixed_point();
        let vector = |values: &[i16]| {
            Vector::from_fixed_point(values).ok_or_else(|| StoreError::index("a vector of no length"))
        };
        match &self.vectors {
            Vectors::Flat(vectors) => {
                let mut scored =
                    Vec::from_iter(vectors.iter().map(|(id, it)| (fixed_point_cosine(&values, it), id, it)));
                if scored.len() > count {
                    scored.select_nth_unstable_by(count, |left, right| {
                        right.0.total_cmp(&left.0).then(left.1.cmp(right.1))
                    });
                }
                scored.into_iter().take(count).map(|(_, id, it)| Ok((*id, vector(it)?))).collect()
            }
            Vectors::Graph(graph) => {
                let keys = graph.search(f16::from_i16s(&values), count).map_err(StoreError::index)?.keys;
                let with_vector = |key: u64| {
                    graph.get(key, f16::from_mut_i16s(&mut values)).map_err(StoreError::index)?;
                    Ok((key.cast_signed(), vector(&values)?))
                };
                keys.into_iter().map(with_vector).collect()
            }
        }
    }
}
