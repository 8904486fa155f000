//! From a vector for each token to one for the text.

use askonce_core::vector::Vector;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::LoadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Cls,
    Max,
    Mean,
    #[serde(rename = "mean_sqrt_len_tokens")]
    MeanSqrtLength,
    WeightedMean,
    LastToken,
}

/// In the order in which sentence-transformers joins their results.
const FLAGS: [(&str, Pooling); 6] = [
    ("pooling_mode_cls_token", Pooling::Cls),
    ("pooling_mode_max_tokens", Pooling::Max),
    ("pooling_mode_mean_tokens", Pooling::Mean),
    ("pooling_mode_mean_sqrt_len_tokens", Pooling::MeanSqrtLength),
    ("pooling_mode_weightedmean_tokens", Pooling::WeightedMean),
    ("pooling_mode_lasttoken", Pooling::LastToken),
];

/// The pooling module's `config.json`, which names its modes or has a flag for each.
#[derive(Deserialize)]
pub struct PoolingConfig(Map<String, Value>);

impl PoolingConfig {
    pub fn modes(&self) -> Result<Vec<Pooling>, LoadError> {
        let is_set = |flag: &str| self.0.get(flag) == Some(&Value::Bool(true));
        let modes = match self.0.get("pooling_mode") {
            Some(name @ Value::String(_)) => Pooling::deserialize(name).ok().map(|mode| vec![mode]),
            Some(names @ Value::Array(_)) => Vec::deserialize(names).ok(),
            _ => Some(FLAGS.iter().filter(|(flag, _)| is_set(flag)).map(|&(_, mode)| mode).collect()),
        };
        modes
            .filter(|modes| !modes.is_empty())
            .ok_or_else(|| LoadError::Unsupported(format!("is pooled by {}", Value::from(self.0.clone()))))
    }
}

/// `states` has a row of `width` values for each token, and at least one row.
pub fn pool(modes: &[Pooling], states: &[f32], width: usize) -> Option<Vector> {
    let count = (states.len() / width) as f32;
    let fold = |start: f32, add: &dyn Fn(f32, f32, f32) -> f32| {
        let mut pooled = vec![start; width];
        for (place, row) in states.chunks_exact(width).enumerate() {
            for (total, &value) in pooled.iter_mut().zip(row) {
                *total = add(*total, value, place as f32 + 1.0);
            }
        }
        pooled
    };
    let parts = modes.iter().flat_map(|mode| match mode {
        Pooling::Cls => states[..width].to_vec(),
        Pooling::LastToken => states[states.len() - width..].to_vec(),
        Pooling::Max => fold(f32::NEG_INFINITY, &|most, value, _| most.max(value)),
        Pooling::Mean => fold(0.0, &|sum, value, _| sum + value / count),
        Pooling::MeanSqrtLength => fold(0.0, &|sum, value, _| sum + value / count.sqrt()),
        Pooling::WeightedMean => {
            fold(0.0, &|sum, value, rank| sum + value * rank * 2.0 / (count * (count + 1.0)))
        }
    });
    Vector::normalised(&parts.collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_config_pools_as_it_says() {
        let root = 2.0_f32.sqrt();
        for (config, expected) in [
            (json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}), vec![1.0, 8.0]),
            (
                json!({"pooling_mode_mean_tokens": true, "pooling_mode_max_tokens": true}),
                vec![4.0, 8.0, 2.5, 5.0],
            ),
            (json!({"pooling_mode": "lasttoken"}), vec![4.0, 2.0]),
            (json!({"pooling_mode": ["weightedmean", "cls"]}), vec![3.0, 4.0, 1.0, 8.0]),
            (
                json!({"pooling_mode": ["cls", "mean_sqrt_len_tokens"]}),
                vec![1.0, 8.0, 5.0 / root, 10.0 / root],
            ),
        ] {
            let modes = PoolingConfig::deserialize(&config).unwrap().modes().unwrap();
            let pooled = pool(&modes, &[1.0, 8.0, 4.0, 2.0], 2).unwrap();
            assert!(pooled.cosine(&Vector::normalised(&expected).unwrap()) > 0.99999, "{config}");
        }
    }

    #[test]
    fn an_unknown_mode_is_not_taken_for_the_mean() {
        for config in [json!({"pooling_mode": "attention"}), json!({"pooling_mode_attention": true})] {
            let error = PoolingConfig::deserialize(&config).unwrap().modes().unwrap_err();
            assert!(error.to_string().contains("attention"), "{error}");
        }
    }
}
