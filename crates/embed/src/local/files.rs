//! Finds the files of a model in sentence-transformers' layout, in a folder or on the hub.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, de::DeserializeOwned};

use super::{
    hub::Hub,
    hub_settings::HubSettings,
    pooling::{Pooling, PoolingConfig},
    spec::{SentenceConfig, Spec},
    tokenizer::Vocabulary,
};
use crate::LoadError;

const WEIGHTS: &str = "model.safetensors";

pub struct ModelFiles {
    pub spec: Spec,
    pub vocabulary: Vocabulary,
    pub weights: PathBuf,
}

/// An entry of `modules.json`.
#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

struct Source<'a> {
    model: &'a str,
    /// `None` when `model` is a folder.
    hub: Option<Hub>,
}

impl ModelFiles {
    /// The small files come first, so that a model is refused before its weights are downloaded.
    pub async fn find(model: &str) -> Result<Self, LoadError> {
        let source = Source::of(model)?;
        let config = read_json(&source.required("config.json").await?)?;
        let pooling = source.pooling().await?;
        let sentence: SentenceConfig = source.settings("sentence_bert_config.json").await?;
        let spec = Spec::new(config, &sentence, pooling)?;
        let vocabulary = source.vocabulary().await?;
        Ok(Self { spec, vocabulary, weights: source.required(WEIGHTS).await? })
    }

    pub fn are_on_disk(model: &str) -> Result<bool, LoadError> {
        Ok(Source::of(model)?.hub.is_none_or(|hub| !hub.would_download(WEIGHTS)))
    }
}

impl<'a> Source<'a> {
    fn of(model: &'a str) -> Result<Self, LoadError> {
        let hub = (!Path::new(model).is_dir()).then(|| Hub::new(model, HubSettings::from_env()));
        Ok(Self { model, hub: hub.transpose()? })
    }

    async fn optional(&self, name: &str) -> Result<Option<PathBuf>, LoadError> {
        match &self.hub {
            Some(hub) => hub.file(name).await,
            None => Ok(Some(Path::new(self.model).join(name)).filter(|path| path.exists())),
        }
    }

    async fn required(&self, name: &str) -> Result<PathBuf, LoadError> {
        self.optional(name).await?.ok_or_else(|| self.missing(name))
    }

    fn missing(&self, name: &str) -> LoadError {
        LoadError::MissingFile { model: self.model.to_owned(), file: name.to_owned() }
    }

    async fn settings<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, LoadError> {
        self.optional(name).await?.map_or_else(|| Ok(T::default()), |path| read_json(&path))
    }

    async fn pooling(&self) -> Result<Vec<Pooling>, LoadError> {
        // As in sentence-transformers, a bare transformer is pooled by its mean.
        let mut pooling = vec![Pooling::Mean];
        for Module { path, class } in self.settings::<Vec<Module>>("modules.json").await? {
            let inside = Path::new(&path).components().all(|part| matches!(part, Component::Normal(_)));
            match class.rsplit('.').next() {
                Some("Transformer") if path.is_empty() => {}
                Some("Normalize") => {}
                Some("Pooling") if inside && !path.is_empty() => {
                    let file = self.required(&format!("{path}/config.json")).await?;
                    pooling = read_json::<PoolingConfig>(&file)?.modes()?;
                }
                _ => return Err(LoadError::Unsupported(format!("has the module {class} in `{path}`"))),
            }
        }
        Ok(pooling)
    }

    async fn vocabulary(&self) -> Result<Vocabulary, LoadError> {
        if let Some(path) = self.optional("tokenizer.json").await? {
            return Ok(Vocabulary::Definition(path));
        }
        let path = self.optional("vocab.txt").await?.ok_or_else(|| self.missing("tokenizer.json"))?;
        Ok(Vocabulary::WordList(path, self.settings("tokenizer_config.json").await?))
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, LoadError> {
    let bytes = fs::read(path).map_err(|error| LoadError::bad_file(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| LoadError::bad_file(path, error))
}
