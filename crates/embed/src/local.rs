//! The sentence encoder that runs in this process.

mod attention;
mod bert;
mod conversion;
mod download;
mod files;
mod hub;
mod hub_settings;
mod kernels;
mod layer;
mod linear;
mod pool;
mod pooling;
mod product;
mod rotary;
mod spec;
#[cfg(target_arch = "x86_64")]
mod tiles;
mod tokenizer;
mod weights;

use std::{error::Error, io, num::NonZero, path::PathBuf, sync::Arc, thread};

use askonce_core::{ids::EmbedderId, money::Tokens};

use self::{bert::Bert, files::ModelFiles, pool::Pool, spec::Family, tokenizer::Tokenizer, weights::Weights};
use crate::{
    EmbedError, Embedded, EmbeddingConfig, LoadError, Priority,
    centre::{Centre, PROBES},
};

/// Raise this when a change to the code moves vectors by more than rounding: stored ones are then redone.
const ARITHMETIC_VERSION: u8 = 1;
const DEFAULT_BATCH_SIZE: usize = 64;
const MOST_DEFAULT_THREADS: usize = 8;

pub(crate) struct Local {
    pub id: EmbedderId,
    pub folder: PathBuf,
    pub tokenizer: Arc<Tokenizer>,
    pub batch_size: usize,
    /// Of the one family that is known to need it. For the others it would void what is stored.
    pub centre: Option<Centre>,
    pool: Pool,
}

impl Local {
    pub fn is_on_disk(config: &EmbeddingConfig) -> Result<bool, LoadError> {
        ModelFiles::are_on_disk(config.model())
    }

    pub fn batch_size_of(config: &EmbeddingConfig) -> usize {
        config.batch_size.unwrap_or(DEFAULT_BATCH_SIZE).min(config.queue)
    }

    pub async fn load(config: &EmbeddingConfig) -> Result<Self, LoadError> {
        let files = ModelFiles::find(config.model()).await?;
        let (config, is_narrow) = (config.clone(), files.spec.family == Family::ModernBert);
        let loading = tokio::task::spawn_blocking(move || Self::read(&files, &config));
        let failed = |error: Box<dyn Error + Send + Sync>| LoadError::Threads(io::Error::other(error));
        let mut local = loading.await.map_err(|error| failed(error.into()))??;
        if is_narrow {
            let mut probes = vec![];
            for batch in PROBES.chunks(local.batch_size) {
                let embedded = local
                    .embed(batch.iter().copied().map(String::from).collect(), Priority::Background)
                    .await;
                probes.extend(
                    embedded
                        .map_err(|error| failed(error.into()))?
                        .embeddings
                        .into_iter()
                        .map(|it| it.vector),
                );
            }
            local.centre = Some(Centre::of(&probes));
        }
        Ok(local)
    }

    fn read(files: &ModelFiles, config: &EmbeddingConfig) -> Result<Self, LoadError> {
        let mut fingerprint = blake3::Hasher::new();
        fingerprint.update(&[ARITHMETIC_VERSION]);
        fingerprint.update(serde_json::json!([files.spec, config.prefix]).to_string().as_bytes());
        let definition = files.vocabulary.definition()?;
        fingerprint.update(&definition);
        let tokenizer = Arc::new(Tokenizer::new(definition, &files.vocabulary, &files.spec, &config.prefix)?);
        let weights = Weights::open(&files.weights)?;
        weights.fingerprint(&mut fingerprint);
        let bert = Bert::new(&files.spec, &weights)?;

        // The other half of the cores keeps cache hits quick while new questions flood in.
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = config.threads.unwrap_or((cores / 2).clamp(1, MOST_DEFAULT_THREADS));
        Ok(Self {
            id: EmbedderId::new(format!("local-{}", &fingerprint.finalize().to_hex()[..16])),
            folder: files.weights.parent().map(PathBuf::from).unwrap_or_default(),
            pool: Pool::start(bert, Arc::clone(&tokenizer), threads, config.queue)?,
            tokenizer,
            batch_size: Self::batch_size_of(config),
            centre: None,
        })
    }

    pub async fn embed(&self, texts: Vec<String>, priority: Priority) -> Result<Embedded, EmbedError> {
        let mut embedded =
            Embedded { embeddings: Vec::with_capacity(texts.len()), tokens: Tokens::default() };
        for reply in self.pool.submit(texts, priority).await? {
            let encoded = reply.await.map_err(|_| EmbedError::Encoder("it panicked".to_owned()))??;
            embedded.embeddings.push(encoded.embedding);
            embedded.tokens.input += encoded.tokens;
        }
        Ok(embedded)
    }
}
